#include "plan/node_pool.h"

#include <algorithm>
#include <functional>
#include <limits>

namespace rota::plan {
namespace {

constexpr std::uint32_t kAbsent = std::numeric_limits<std::uint32_t>::max();

bool divides_cpus(const Demand& demand, const NodeShare& share) {
  return share.lane != kWholeNodes && demand.sharing == Sharing::PartNode;
}

std::vector<std::uint32_t> lowest_free(const std::vector<std::uint32_t>& busy, std::int32_t count) {
  std::vector<std::uint32_t> indices;
  for (std::uint32_t index = 0; std::cmp_less(indices.size(), count); ++index) {
    if (std::ranges::find(busy, index) == busy.end()) indices.push_back(index);
  }
  return indices;
}

}  // namespace

NodePool::NodePool(const Calendar& calendar, const std::vector<const PlanNode*>& nodes,
                   const Topology* topology)
    : idle_cpus_(calendar.total_cpus()) {
  for (const PlanNode* node : nodes) {
    const std::size_t id = number(node->id);
    if (ranks_.size() <= id) ranks_.resize(id + 1, kAbsent);
    ranks_[id] = static_cast<Rank>(slots_.size());
    slots_.push_back(
        {.id = node->id, .resources = node->resources, .busy_gpus = node->unusable_gpus});
  }
  for (const NodeClass& node_class : calendar.classes()) {
    for (const NodeId member : node_class.members) find(member)->node_class = node_class.key;
  }
  if (topology == nullptr) return;
  std::vector<std::string_view> names;
  names.reserve(nodes.size());
  for (const PlanNode* node : nodes) names.emplace_back(node->name);
  wiring_ = std::make_shared<const Wiring>(*topology, names);
}

std::vector<Piece> NodePool::adopt(const Demand& demand, std::vector<NodeShare>& shares,
                                   Calendar& calendar) {
  std::vector<Piece> pieces;
  for (NodeShare& share : shares) {
    Slot* slot = find(share.node);
    if (slot == nullptr) continue;
    if (share.lane != kWholeNodes && slot->lane != kWholeNodes) {
      share.lane = slot->lane;
    } else if (lanes_.contains(share.lane)) {
      share.lane = calendar.new_lane();
    }
    occupy(*slot, demand, share);
    if (!pieces.empty() && share.lane == kWholeNodes && pieces.back().lane == kWholeNodes &&
        pieces.back().node_class == slot->node_class) {
      ++pieces.back().nodes;
    } else {
      pieces.push_back({slot->node_class, share.lane, 1, static_cast<std::int32_t>(share.tasks)});
    }
  }
  return pieces;
}

void NodePool::open() {
  // Ascending order is a heap already.
  for (const Slot& slot : slots_) {
    if (slot.jobs == 0) free_[slot.node_class].push_back(ranks_[number(slot.id)]);
  }
}

std::vector<NodeShare> NodePool::take(const Demand& demand, const std::vector<Piece>& pieces) {
  const bool gathers = wiring_ && (pieces.size() > 1 || (!pieces.empty() && pieces[0].nodes > 1));
  Free closest = gathers ? set_aside_closest(pieces) : Free{};
  std::vector<NodeShare> shares;
  for (const Piece& piece : pieces) {
    shares.reserve(shares.size() + static_cast<std::size_t>(piece.nodes));
    for (std::int32_t i = 0; i < piece.nodes; ++i) {
      Slot& slot = slot_for(piece, gathers ? closest : free_);
      Resources resources = demand.on_node(piece.tasks);
      if (demand.sharing == Sharing::Exclusive) resources = slot.resources;
      if (demand.sharing == Sharing::TimeShared) resources.cpus = slot.resources.cpus;
      shares.push_back({slot.id, static_cast<std::uint32_t>(piece.tasks), resources,
                        lowest_free(slot.busy_gpus, resources.gpus), piece.lane});
      occupy(slot, demand, shares.back());
    }
  }
  if (pieces.size() > 1) {
    std::ranges::sort(shares, {}, [this](const NodeShare& s) { return ranks_[number(s.node)]; });
  }
  return shares;
}

void NodePool::give_back(const Demand& demand, const std::vector<NodeShare>& shares) {
  for (const NodeShare& share : shares) {
    Slot* slot = find(share.node);
    if (slot == nullptr) continue;
    for (const std::uint32_t index : share.gpu_indices) {
      slot->busy_gpus.erase(std::ranges::find(slot->busy_gpus, index));
    }
    --slot->jobs;
    if (divides_cpus(demand, share)) {
      idle_cpus_ += share.resources.cpus;
    } else if (slot->jobs == 0) {
      idle_cpus_ += slot->resources.cpus;
    }
    if (slot->jobs > 0) continue;
    lanes_.erase(std::exchange(slot->lane, kWholeNodes));
    std::vector<Rank>& heap = free_[slot->node_class];
    heap.push_back(ranks_[number(slot->id)]);
    std::ranges::push_heap(heap, std::greater{});
  }
}

NodePool::Slot* NodePool::find(NodeId node) {
  const std::size_t id = number(node);
  return id < ranks_.size() && ranks_[id] != kAbsent ? &slots_[ranks_[id]] : nullptr;
}

NodePool::Free NodePool::set_aside_closest(const std::vector<Piece>& pieces) {
  // The nodes of lanes that are in use cannot be chosen, so they are a kind that is wanted whole.
  Wanted wanted{0};
  std::vector<FreeNode> candidates;
  std::map<ClassKey, std::uint32_t> kinds;
  for (const Piece& piece : pieces) {
    if (const auto lane = lanes_.find(piece.lane); lane != lanes_.end()) {
      candidates.push_back({lane->second, 0});
      ++wanted[0];
      continue;
    }
    const auto [kind, is_new] = kinds.try_emplace(piece.node_class, wanted.size());
    if (is_new) wanted.push_back(0);
    wanted[kind->second] += static_cast<std::size_t>(piece.nodes);
  }
  for (const auto& [key, kind] : kinds) {
    for (const Rank rank : free_[key]) candidates.push_back({rank, kind});
  }

  Free chosen;
  for (const FreeNode& taken : wiring_->closest(std::move(candidates), std::move(wanted))) {
    if (taken.kind != 0) chosen[slots_[taken.node].node_class].push_back(taken.node);
  }
  for (auto& [key, ranks] : chosen) {
    std::ranges::sort(ranks);
    std::vector<Rank>& heap = free_[key];
    std::erase_if(heap,
                  [&taken = ranks](Rank rank) { return std::ranges::binary_search(taken, rank); });
    std::ranges::make_heap(heap, std::greater{});
  }
  return chosen;
}

NodePool::Slot& NodePool::slot_for(const Piece& piece, Free& free) {
  if (const auto lane = lanes_.find(piece.lane); lane != lanes_.end()) return slots_[lane->second];
  std::vector<Rank>& heap = free[piece.node_class];
  ROTA_ASSERT(!heap.empty());
  std::ranges::pop_heap(heap, std::greater{});
  Slot& slot = slots_[heap.back()];
  heap.pop_back();
  return slot;
}

void NodePool::occupy(Slot& slot, const Demand& demand, const NodeShare& share) {
  if (divides_cpus(demand, share)) {
    idle_cpus_ -= share.resources.cpus;
  } else if (slot.jobs == 0) {
    idle_cpus_ -= slot.resources.cpus;
  }
  ++slot.jobs;
  slot.busy_gpus.insert(slot.busy_gpus.end(), share.gpu_indices.begin(), share.gpu_indices.end());
  slot.lane = share.lane;
  if (share.lane != kWholeNodes) lanes_[share.lane] = ranks_[number(slot.id)];
}

}  // namespace rota::plan
