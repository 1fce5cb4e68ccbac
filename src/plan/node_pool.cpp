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

NodePool::NodePool(const Calendar& calendar, const std::vector<const PlanNode*>& nodes)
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
  std::vector<NodeShare> shares;
  for (const Piece& piece : pieces) {
    shares.reserve(shares.size() + static_cast<std::size_t>(piece.nodes));
    for (std::int32_t i = 0; i < piece.nodes; ++i) {
      Slot& slot = slot_for(piece);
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

NodePool::Slot& NodePool::slot_for(const Piece& piece) {
  if (const auto lane = lanes_.find(piece.lane); lane != lanes_.end()) return slots_[lane->second];
  std::vector<Rank>& heap = free_[piece.node_class];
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
