#include "cli/chart/layout.h"

#include <algorithm>
#include <map>
#include <queue>
#include <unordered_map>

#include "model/natural_order.h"

namespace rota::cli {
namespace {

constexpr std::uint32_t kNoRow = std::numeric_limits<std::uint32_t>::max();

// A job's part of one row.
struct RowPart {
  std::uint32_t row = 0;
  std::int64_t millicpus = 0;
  LaneId lane = kWholeNodes;
};
using RowParts = std::vector<RowPart>;

template <typename T>
using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

// Gives planned jobs their rows. They must come in the order of their starts.
class RowCasting {
 public:
  explicit RowCasting(const std::vector<NodeFact>& nodes) : rows_(nodes.size()) {
    for (std::uint32_t row = 0; row < nodes.size(); ++row) {
      if (nodes[row].node_class == kNoClass) continue;
      rows_[row].pool = &pools_[nodes[row].node_class];
      rows_[row].pool->busy.emplace(Time::min(), row);
    }
  }

  void hold(const RowPart& part, Time until) {
    RowUse& use = rows_[part.row];
    use.lane = part.lane;
    if (part.lane != kWholeNodes) homes_[part.lane] = part.row;
    if (use.pool == nullptr || until <= use.free_from) return;
    use.free_from = until;
    use.pool->busy.emplace(until, part.row);
  }

  // False if the facts leave no room for it, as they may while the planner mends its calendar.
  bool cast(const Stay& stay, RowParts& parts) {
    for (const Seat& seat : stay.seats) {
      for (std::uint32_t taken = 0; taken < seat.count; ++taken) {
        const std::uint32_t row = row_for(seat, stay.time.begin);
        if (row == kNoRow) return false;
        hold(parts.emplace_back(RowPart{row, seat.millicpus, seat.lane}), stay.slot_end);
      }
    }
    return true;
  }

 private:
  struct Pool {
    LeastFirst<std::uint32_t> free;
    LeastFirst<std::pair<Time, std::uint32_t>> busy;  // With the older ends of rows held longer.
  };
  struct RowUse {
    Pool* pool = nullptr;
    Time free_from = Time::min();
    LaneId lane = kWholeNodes;
  };

  std::uint32_t row_for(const Seat& seat, Time start) {
    if (const auto home = homes_.find(seat.lane); home != homes_.end()) {
      const RowUse& use = rows_[home->second];
      if (use.lane == seat.lane && use.free_from > start) return home->second;
    }
    Pool& pool = pools_[seat.where];
    for (; !pool.busy.empty() && pool.busy.top().first <= start; pool.busy.pop()) {
      const auto [end, row] = pool.busy.top();
      if (end == rows_[row].free_from) pool.free.push(row);
    }
    if (pool.free.empty()) return kNoRow;
    const std::uint32_t row = pool.free.top();
    pool.free.pop();
    return row;
  }

  std::map<std::uint32_t, Pool> pools_;
  std::vector<RowUse> rows_;
  std::unordered_map<LaneId, std::uint32_t> homes_;
};

void add_place(std::vector<ChartPlace>& places, std::uint32_t row, std::int64_t first,
               std::int64_t millicpus) {
  if (!places.empty()) {
    ChartPlace& last = places.back();
    if (last.rows.first + last.rows.count == row && last.first_millicpu == first &&
        last.millicpus == millicpus) {
      ++last.rows.count;
      return;
    }
  }
  places.push_back({{row, 1}, first, millicpus});
}

// The CPUs of one row that jobs smaller than it have. They must come in the order of their starts.
class RowBands {
 public:
  void take(const RowPart& part, std::int64_t height, Interval time,
            std::vector<ChartPlace>& places) {
    if (part.millicpus >= height) return add_place(places, part.row, 0, height);
    std::erase_if(bands_, [time](const Band& band) { return band.until <= time.begin; });
    std::vector<Band> gaps = find_gaps(height);
    const auto fitting =
        std::ranges::find_if(gaps, [&part](const Band& gap) { return gap.size >= part.millicpus; });
    if (fitting != gaps.end()) gaps = {*fitting};
    std::int64_t wanted = part.millicpus;
    for (auto gap = gaps.begin(); gap != gaps.end() && wanted > 0; ++gap) {
      const Band band{gap->first, std::min(wanted, gap->size), time.end};
      bands_.insert(std::ranges::upper_bound(bands_, band.first, {}, &Band::first), band);
      add_place(places, part.row, band.first, band.size);
      wanted -= band.size;
    }
    // The node had more CPUs then than it has now.
    if (gaps.empty()) add_place(places, part.row, 0, wanted);
  }

 private:
  struct Band {
    std::int64_t first = 0;
    std::int64_t size = 0;
    Time until{};
  };

  std::vector<Band> find_gaps(std::int64_t height) const {
    std::vector<Band> gaps;
    std::int64_t reached = 0;
    for (const Band& band : bands_) {
      if (band.first > reached) gaps.push_back({reached, band.first - reached});
      reached = band.first + band.size;
    }
    if (height > reached) gaps.push_back({reached, height - reached});
    return gaps;
  }

  std::vector<Band> bands_;  // By `first`.
};

void add_row(std::vector<RowRange>& ranges, std::uint32_t row) {
  if (ranges.empty() || ranges.back().first + ranges.back().count != row)
    ranges.push_back({row, 0});
  ++ranges.back().count;
}

// A node that does not answer stays in the plan for a while, so it has no outage yet.
bool is_out_of_work(NodeState state) {
  return state != NodeState::Idle && state != NodeState::Mixed && state != NodeState::Allocated &&
         state != NodeState::Unresponsive;
}

std::vector<NodeFact> in_row_order(std::vector<NodeFact> nodes) {
  std::ranges::sort(nodes, naturally_before, &NodeFact::name);
  for (NodeFact& node : nodes) node.cpus = std::max(node.cpus, 1);
  return nodes;
}

class Layout {
 public:
  Layout(PlanFacts facts, Interval range)
      : facts_(std::move(facts)),
        chart_{.cluster = facts_.cluster,
               .now = facts_.now,
               .range = range,
               .truncated = facts_.whole.begin > range.begin || facts_.whole.end < range.end,
               .nodes = in_row_order(std::move(facts_.nodes)),
               .unplanned = facts_.unplanned,
               .later = facts_.planned},
        casting_(chart_.nodes),
        bands_(chart_.nodes.size()) {
    for (std::uint32_t row = 0; row < chart_.nodes.size(); ++row) {
      const std::size_t id = number(chart_.nodes[row].id);
      if (rows_.size() <= id) rows_.resize(id + 1, kNoRow);
      rows_[id] = row;
    }
    for (const JobName& name : facts_.names) names_[name.id] = &name;
  }

  Chart finish() && {
    add_node_outages();
    add_stays();
    for (const ReservationFact& reservation : facts_.reservations) add_reservation(reservation);
    return std::move(chart_);
  }

 private:
  bool is_shown(Interval time) const {
    return time.begin < chart_.range.end && time.end >= chart_.range.begin;
  }

  // A node that has been removed has no row.
  void find_rows(const std::vector<Seat>& seats, RowParts& parts) const {
    for (const Seat& seat : seats) {
      const std::size_t end = std::min(rows_.size(), std::size_t{seat.where} + seat.count);
      for (std::size_t id = seat.where; id < end; ++id) {
        if (rows_[id] != kNoRow) parts.push_back({rows_[id], seat.millicpus, seat.lane});
      }
    }
  }

  void add_outage(std::uint32_t row, NodeState state, const std::string& reason, Interval time) {
    if (!is_shown(time)) return;
    // What lies before the picture does not tell outages apart.
    if (time.begin < chart_.range.begin) time.begin = kAllTime.begin;
    const auto [known, is_new] =
        outages_.try_emplace({state, reason, time.begin, time.end}, chart_.outages.size());
    if (is_new) chart_.outages.push_back({state, reason, time});
    add_row(chart_.outages[known->second].rows, row);
  }

  void add_node_outages() {
    for (std::uint32_t row = 0; row < chart_.nodes.size(); ++row) {
      const NodeFact& node = chart_.nodes[row];
      if (node.ends) add_outage(row, NodeState::Down, "its allocation ends", {*node.ends, kNever});
      if (!is_out_of_work(node.state)) continue;
      const Time unknown = node.state == NodeState::Completing ? facts_.now : kAllTime.begin;
      add_outage(row, node.state, node.reason,
                 {node.since.value_or(unknown), node.back.value_or(kNever)});
    }
  }

  void add_stays() {
    std::vector<Stay>& stays = facts_.stays;
    const auto planned = std::ranges::find(stays, Tenure::Planned, &Stay::tenure);
    std::sort(stays.begin(), planned, [](const Stay& left, const Stay& right) {
      return std::tie(left.time.begin, left.id) < std::tie(right.time.begin, right.id);
    });
    for (const Stay& stay : stays) {
      if (stay.tenure == Tenure::Planned && stay.time.begin >= chart_.range.end) return;
      if (places_ >= kMaxChartPlaces || cast_nodes_ >= kMaxCastNodes) {
        chart_.truncated = true;
        return;
      }
      parts_.clear();
      stay.tenure == Tenure::Planned ? add_planned(stay) : add_started(stay);
    }
  }

  void add_started(const Stay& stay) {
    find_rows(stay.seats, parts_);
    if (stay.tenure == Tenure::Running) {
      for (const RowPart& part : parts_) casting_.hold(part, stay.slot_end);
    }
    if (!stay.absence) add_job(stay, stay.time);
  }

  void add_planned(const Stay& stay) {
    const bool cast = casting_.cast(stay, parts_);
    cast_nodes_ += parts_.size();
    if (stay.absence) {
      for (const RowPart& part : parts_) add_outage(part.row, NodeState::Reimaging, "", stay.time);
      return;
    }
    chart_.later -= std::min<std::uint64_t>(chart_.later, 1);
    if (!cast) {
      ++chart_.unplanned;
      return;
    }
    add_job(stay, {std::max(stay.time.begin, facts_.now), std::max(stay.time.end, facts_.now)});
  }

  void add_job(const Stay& stay, Interval time) {
    ChartJob job{
        .tenure = stay.tenure, .state = stay.state, .time = time, .promised = stay.promised};
    std::ranges::sort(parts_, {}, &RowPart::row);
    for (const RowPart& part : parts_) {
      bands_[part.row].take(part, std::int64_t{chart_.nodes[part.row].cpus} * 1000, time,
                            job.places);
    }
    if (job.places.empty() || !is_shown(time)) return;
    if (const auto name = names_.find(stay.id); name != names_.end()) job.name = *name->second;
    places_ += job.places.size();
    chart_.jobs.push_back(std::move(job));
  }

  void add_reservation(const ReservationFact& reservation) {
    parts_.clear();
    find_rows(reservation.seats, parts_);
    std::ranges::sort(parts_, {}, &RowPart::row);
    std::vector<RowRange> rows;
    for (const RowPart& part : parts_) add_row(rows, part.row);
    for (const Interval window : reservation.windows) {
      if (is_shown(window)) {
        chart_.reservations.push_back(
            {reservation.name, reservation.kind, reservation.owner, window, rows});
      }
    }
  }

  PlanFacts facts_;
  Chart chart_;
  RowCasting casting_;
  std::vector<RowBands> bands_;
  std::vector<std::uint32_t> rows_;  // By node.
  std::unordered_map<JobId, const JobName*> names_;
  std::map<std::tuple<NodeState, std::string, Time, Time>, std::size_t> outages_;
  RowParts parts_;  // Those of the stay in hand.
  std::size_t places_ = 0;
  std::size_t cast_nodes_ = 0;
};

}  // namespace

Chart lay_out(PlanFacts facts, Interval range) { return Layout{std::move(facts), range}.finish(); }

std::string_view chart_state(const ChartJob& job) {
  const bool requeued = job.tenure == Tenure::Ended && job.state == JobState::Pending;
  return requeued ? "requeued" : state_name(job.state);
}

}  // namespace rota::cli
