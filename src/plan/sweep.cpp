#include "plan/sweep.h"

#include <algorithm>

namespace rota::plan {
namespace {

// From a crowded class a job gets a lane for each of its nodes, and so many more to choose from.
constexpr std::size_t kSpareLanes = 2;
constexpr std::size_t kMostOpenings = 512;
// They are tried at so many different times.
constexpr std::size_t kOpeningTimes = 6;

std::int64_t rounded_up(std::int64_t total, std::int64_t each) { return (total + each - 1) / each; }

}  // namespace

Sweep::Sweep(const Calendar& calendar, const Claim& claim, std::span<const Host> hosts, Time now,
             Interval starts, const std::vector<Piece>& earlier)
    : calendar_(calendar), claim_(claim), hosts_(hosts) {
  const Sharing sharing = claim.demand.sharing;
  sources_.reserve(hosts.size() * (2 + kSpareLanes));
  for (const Host& host : hosts) {
    sources_.push_back({.host = &host});
    if (sharing == Sharing::Exclusive) continue;
    if (host.node_class->lanes.size() > kMostLanes) {
      add_crowded(host, now, starts, earlier);
      continue;
    }
    for (const auto& [id, lane] : host.node_class->lanes) {
      if (lane.time_shared != (sharing == Sharing::TimeShared)) continue;
      sources_.push_back({.host = &host, .lane = &lane, .lane_id = id});
    }
  }
}

void Sweep::add_crowded(const Host& host, Time now, Interval starts,
                        const std::vector<Piece>& earlier) {
  const NodeClass& node_class = *host.node_class;
  const Demand& demand = claim_.demand;
  const std::int64_t nodes =
      std::max<std::int64_t>(demand.min_nodes, rounded_up(demand.tasks, host.tasks_per_node));
  // A job that fills several nodes has little use for scraps.
  if (nodes > demand.min_nodes && nodes > std::int64_t{kOpeningTimes}) return;
  const auto tasks = static_cast<std::int32_t>(
      nodes > 1 ? rounded_up(demand.tasks, std::min<std::int64_t>(demand.max_nodes, 2 * nodes))
                : demand.tasks);
  if (tasks > host.tasks_per_node) return;
  // Each class is asked for twice its share of the nodes.
  std::int64_t all_nodes = 0;
  for (const Host& other : hosts_) all_nodes += other.node_class->size();
  const auto share =
      static_cast<std::size_t>(std::min(nodes, 2 * nodes * node_class.size() / all_nodes));
  std::vector<Opening> openings = node_class.openings.find(
      node_class,
      {demand, tasks, now, starts, std::min(share, kMostOpenings) + kSpareLanes, !earlier.empty()});
  std::ranges::sort(openings, {}, &Opening::time);
  const std::size_t group = (openings.size() + kOpeningTimes - 1) / kOpeningTimes;
  for (std::size_t i = 0; i < openings.size(); ++i) {
    const Opening& last_in_group = openings[std::min(openings.size(), (i / group + 1) * group) - 1];
    sources_.push_back(
        {.host = &host,
         .lane = openings[i].lane,
         .lane_id = openings[i].id,
         .tried_once = true,
         .grows = openings[i].time == starts.begin ? starts.begin : last_in_group.time});
  }

  std::ranges::sort(openings, {}, &Opening::id);
  for (const Piece& piece : earlier) {
    if (piece.node_class != node_class.key ||
        std::ranges::binary_search(openings, piece.lane, {}, &Opening::id))
      continue;
    const auto lane = node_class.lanes.find(piece.lane);
    if (lane == node_class.lanes.end()) continue;
    sources_.push_back({.host = &host,
                        .lane = &lane->second,
                        .lane_id = piece.lane,
                        .tried_once = earlier.size() > kOpeningTimes});
  }
}

std::vector<Piece> Sweep::fit(Interval slot) {
  for (Source& source : sources_) {
    if (source.amount > 0 || source.grows <= slot.begin || source.goal > 1) measure(source, slot);
  }
  if (missing_nodes() > 0) return {};
  std::vector<Piece> pieces = choose(Cover::Partly);
  // Lanes that are empty for part of the slot may count on the same spare node.
  if (pieces.size() > 1 && calendar_.conflict(claim_.demand, pieces, slot)) {
    pieces = choose(Cover::Wholly);
  }
  return pieces;
}

// A lower bound on how many more empty nodes the job needs, with what the lanes offer now.
std::int64_t Sweep::missing_nodes() const {
  std::int64_t nodes = claim_.demand.min_nodes;
  std::int64_t tasks = claim_.demand.tasks;
  std::int64_t roomiest = 1;
  for (const Source& source : sources_) {
    const std::int64_t each = source.host->tasks_per_node;
    roomiest = std::max(roomiest, each);
    nodes -= source.lane == nullptr ? source.amount : std::min(source.amount, 1);
    tasks -= source.lane == nullptr ? source.amount * each : source.amount;
  }
  return std::max(nodes, rounded_up(tasks, roomiest));
}

Time Sweep::next_chance(Interval starts) {
  // Known times first, since they bound the searches for the others.
  for (const Source& source : sources_) {
    if (source.lane != nullptr && source.grows > starts.begin)
      starts.end = std::min(starts.end, source.grows);
  }
  // Until a lane grows, some class must find its part of what is missing.
  const std::int64_t part =
      rounded_up(std::max<std::int64_t>(1, missing_nodes()), std::ssize(hosts_));
  for (Source& source : sources_) {
    if (source.lane == nullptr) {
      const NodeClass& node_class = *source.host->node_class;
      const auto goal = static_cast<std::int32_t>(source.amount + part);
      if (source.grows <= starts.begin || goal < source.goal) {
        source.goal = goal;
        source.grows =
            goal > node_class.size()
                ? kNever
                : node_class.used.earliest(starts, claim_.demand.length, node_class.size() - goal);
      }
    } else if (source.grows <= starts.begin) {
      source.grows = source.tried_once ? kNever : lane_growth(source, starts);
    }
    starts.end = std::min(starts.end, source.grows);
  }
  return starts.end;
}

Sweep::Cover Sweep::cover_of(const Lane& lane, Interval slot) {
  const bool has_gap =
      lane.used.obstacle(slot, [](const Load& use) { return !is_empty(use); }).has_value();
  if (!has_gap) return Cover::Wholly;
  return lane.used.obstacle(slot, is_empty) ? Cover::Partly : Cover::Not;
}

void Sweep::measure(Source& source, Interval slot) const {
  const NodeClass& node_class = *source.host->node_class;
  if (source.lane == nullptr) {
    source.amount = node_class.free_nodes(slot);
    return;
  }
  std::int32_t amount = node_class.tasks_in_lane(*source.lane, claim_.demand, slot);
  if (amount < claim_.least_tasks_per_node) amount = 0;
  if (amount > 0) source.cover = cover_of(*source.lane, slot);
  if (amount != source.amount) source.grows = Time::min();
  source.amount = amount;
}

Time Sweep::lane_growth(const Source& source, Interval starts) const {
  const NodeClass& node_class = *source.host->node_class;
  const Duration length = claim_.demand.length;
  const std::int32_t wanted = std::max(source.amount + 1, claim_.least_tasks_per_node);
  if (wanted > source.host->tasks_per_node) return kNever;
  const Load room = node_class.room_beside(claim_.demand, wanted);
  while (starts.begin < starts.end) {
    const Time start = source.lane->used.earliest(
        starts, length, [&](const Load& use) { return use.fits_in(room); });
    const auto full = node_class.no_node_for(*source.lane, {start, start + length});
    if (!full) return start;
    starts.begin = full->end;
  }
  return starts.begin;
}

std::vector<Piece> Sweep::choose(Cover least_cover) const {
  std::vector<Offer> offers;
  std::size_t required = 0;
  for (const Source& source : sources_) {
    const Host& host = *source.host;
    if (source.amount == 0 || (source.lane != nullptr && source.cover < least_cover)) continue;
    offers.push_back({.node_class = host.node_class->key,
                      .lane = source.lane_id,
                      .nodes = source.lane != nullptr ? 1 : source.amount,
                      .tasks = source.lane != nullptr ? source.amount : host.tasks_per_node,
                      .required = host.required});
    required += host.required ? 1 : 0;
  }
  if (offers.empty() || required < claim_.demand.named_nodes.size()) return {};
  std::vector<Piece> pieces = select(claim_.demand, std::move(offers));
  if (claim_.demand.sharing == Sharing::Exclusive) return pieces;
  return with_lanes(pieces);
}

// Gives a lane to each empty node that the job leaves room on. Lanes that are idle during the
// slot are used again, so that later jobs can span this job and that lane's others.
std::vector<Piece> Sweep::with_lanes(const std::vector<Piece>& pieces) const {
  std::vector<Piece> result;
  std::vector<const Source*> idle;
  for (const Source& source : sources_) {
    if (source.lane != nullptr && source.amount > 0 && source.cover == Cover::Not) {
      idle.push_back(&source);
    }
  }
  LaneId unused = calendar_.first_unused_lane();
  for (const Piece& piece : pieces) {
    if (piece.lane != kWholeNodes || fills_node(piece)) {
      result.push_back(piece);
      continue;
    }
    for (std::int32_t i = 0; i < piece.nodes; ++i) {
      const auto lane = std::ranges::find(idle, piece.node_class, [](const Source* source) {
        return source->host->node_class->key;
      });
      result.push_back({piece.node_class, unused, 1, piece.tasks});
      if (lane == idle.end()) {
        unused = successor(unused);
      } else {
        result.back().lane = (*lane)->lane_id;
        idle.erase(lane);
      }
    }
  }
  return result;
}

bool Sweep::fills_node(const Piece& piece) const {
  const NodeClass& node_class = *calendar_.find_class(piece.node_class);
  const Load room = node_class.room_beside(claim_.demand, piece.tasks);
  return room.jobs == 0 || room.resources.cpus == 0;
}

}  // namespace rota::plan
