// A group grows from a first node, each time by the node that is fewest hops from those in it.
// Several first nodes are tried, as many as a fixed amount of work allows.
#include <algorithm>
#include <cstdlib>
#include <limits>
#include <numeric>

#include "plan/closeness.h"

namespace rota::plan {
namespace {

constexpr std::size_t kTorusSteps = 100'000;  // Distances that one start may measure, roughly.
constexpr std::size_t kLargestGrown = 256;    // A larger group is the ball around its first node.
constexpr std::size_t kNeighboursPerNode = 4;

struct Grown {
  std::vector<FreeNode> nodes;
  std::int64_t spread = std::numeric_limits<std::int64_t>::max();
};

class TorusSearch {
 public:
  TorusSearch(const Places& places, std::span<const std::int32_t> shape)
      : places_(places), shape_(shape) {}

  Grown around(const FreeNode& first, const std::vector<FreeNode>& candidates, Wanted wanted,
               std::size_t count) const {
    const bool grows = count <= kLargestGrown;
    std::vector<FreeNode> near = nearest(first, candidates, wanted, grows ? kNeighboursPerNode : 1);
    Grown grown{.spread = 0};
    if (!grows) {
      for (const FreeNode& one : near) grown.spread += distance(first, one);
      grown.nodes = std::move(near);
      return grown;
    }
    std::vector<std::int64_t> costs(near.size());  // Each one's distances to those taken.
    while (!near.empty()) {
      const auto at = std::ranges::min_element(costs) - costs.begin();
      const FreeNode next = *(near.begin() + at);
      if (wanted[next.kind] > 0) {
        --wanted[next.kind];
        grown.nodes.push_back(next);
        grown.spread += *(costs.begin() + at);
        if (grown.nodes.size() == count) break;
        for (std::size_t i = 0; i < near.size(); ++i) costs[i] += distance(next, near[i]);
      }
      near.erase(near.begin() + at);
      costs.erase(costs.begin() + at);
    }
    return grown;
  }

 private:
  // Hops decide. The squares break ties in favour of a cube over a line.
  std::int64_t distance(const FreeNode& from, const FreeNode& to) const {
    constexpr std::int64_t kHop = 1024;
    std::int64_t total = 0;
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      const std::int32_t direct = std::abs(places_[from.node][axis] - places_[to.node][axis]);
      const std::int64_t hops = std::min(direct, shape_[axis] - direct);
      total += hops * (kHop + hops);
    }
    return total;
  }

  // `times` as many of each kind as are wanted, nearest first.
  std::vector<FreeNode> nearest(const FreeNode& first, const std::vector<FreeNode>& candidates,
                                Wanted wanted, std::size_t times) const {
    std::vector<std::pair<std::int64_t, std::size_t>> order;
    order.reserve(candidates.size());
    for (const FreeNode& one : candidates) order.emplace_back(distance(first, one), order.size());
    std::ranges::sort(order);
    std::vector<FreeNode> sorted;
    sorted.reserve(order.size());
    for (const auto& [away, index] : order) sorted.push_back(candidates[index]);
    for (std::size_t& count : wanted) count *= times;
    std::vector<FreeNode> near;
    take_wanted(sorted, wanted, near);
    return near;
  }

  const Places& places_;
  std::span<const std::int32_t> shape_;
};

}  // namespace

std::vector<FreeNode> gather_in_torus(const Places& places, std::span<const std::int32_t> shape,
                                      const std::vector<FreeNode>& candidates,
                                      const Wanted& wanted) {
  // The scarcest kind leaves the least choice, so a group begins with one of those.
  std::vector<std::vector<FreeNode>> by_kind(wanted.size());
  for (const FreeNode& one : candidates) by_kind[one.kind].push_back(one);
  std::erase_if(by_kind, [](const auto& kind) { return kind.empty(); });
  if (by_kind.empty()) return {};
  const std::vector<FreeNode>& firsts =
      *std::ranges::min_element(by_kind, {}, [](const auto& kind) { return kind.size(); });

  const std::size_t count = std::reduce(wanted.begin(), wanted.end());
  const std::size_t steps = candidates.size() + (kNeighboursPerNode * count * count);
  const std::size_t tries = std::clamp<std::size_t>(kTorusSteps / steps, 1, firsts.size());
  const TorusSearch search{places, shape};
  Grown best;
  for (std::size_t i = 0; i < tries; ++i) {
    Grown grown = search.around(firsts[i * firsts.size() / tries], candidates, wanted, count);
    if (grown.spread < best.spread) best = std::move(grown);
  }
  return best.nodes;
}

}  // namespace rota::plan
