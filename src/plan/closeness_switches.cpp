// A job goes under the lowest switch that has room for it, and among those under the fullest, which
// keeps the roomy ones for wide jobs. Below that it takes the branches that give it most first.
#include <algorithm>
#include <numeric>
#include <tuple>

#include "plan/closeness.h"

namespace rota::plan {
namespace {

// The candidates under one switch, which is `depth` levels down.
struct Branch {
  std::span<const FreeNode> nodes;
  std::size_t depth = 0;
  bool is_leaf = false;  // All hang from the switch itself.
};

class SwitchWalk {
 public:
  SwitchWalk(const Places& places, Wanted wanted) : places_(places), wanted_(std::move(wanted)) {}

  // NOLINTNEXTLINE(misc-no-recursion): the configuration limits the depth.
  void fill(const Branch& branch, std::vector<FreeNode>& taken) {
    if (branch.is_leaf) return take_wanted(branch.nodes, wanted_, taken);
    std::vector<Branch> rest = below(branch);
    while (missing() > 0 && !rest.empty()) {
      std::vector<Merit> merits;
      merits.reserve(rest.size());
      for (const Branch& child : rest) merits.push_back(merit(child));
      const auto best = rest.begin() + (std::ranges::min_element(merits) - merits.begin());
      fill(*best, taken);
      rest.erase(best);
    }
  }

 private:
  // Less is better: the nodes still missing, the levels between those taken, and the room used up.
  using Merit = std::tuple<std::size_t, std::size_t, std::size_t>;

  std::size_t missing() const { return std::reduce(wanted_.begin(), wanted_.end()); }

  std::vector<Branch> below(const Branch& branch) const {
    const auto next_switch = [&](const FreeNode& one) {
      const std::vector<std::int32_t>& path = places_[one.node];
      return branch.depth < path.size() ? path[branch.depth] : -1;
    };
    std::vector<Branch> children;
    for (std::span<const FreeNode> rest = branch.nodes; !rest.empty();) {
      const std::int32_t child = next_switch(rest.front());
      const auto end = std::ranges::upper_bound(rest, child, {}, next_switch);
      // The nodes of a switch sort before those of the switches below it.
      const bool is_leaf = places_[(end - 1)->node].size() <= branch.depth + 1;
      children.push_back({{rest.begin(), end}, branch.depth + 1, is_leaf});
      rest = {end, rest.end()};
    }
    return children;
  }

  // NOLINTNEXTLINE(misc-no-recursion): the configuration limits the depth.
  Merit merit(const Branch& branch) const {
    Wanted left = wanted_;
    std::size_t levels = 0;
    for (const FreeNode& one : branch.nodes) {
      if (left[one.kind] > 0) --left[one.kind];
      if (!branch.is_leaf) levels = std::max(levels, places_[one.node].size() - branch.depth);
    }
    Merit best{std::reduce(left.begin(), left.end()), levels, branch.nodes.size()};
    if (std::get<0>(best) > 0 || branch.is_leaf) return best;
    for (const Branch& child : below(branch)) best = std::min(best, merit(child));
    return best;
  }

  const Places& places_;
  Wanted wanted_;
};

}  // namespace

std::vector<FreeNode> gather_under_switches(const Places& places, std::vector<FreeNode> candidates,
                                            Wanted wanted) {
  std::ranges::stable_sort(candidates, [&places](const FreeNode& one, const FreeNode& other) {
    return places[one.node] < places[other.node];
  });
  std::vector<FreeNode> taken;
  SwitchWalk{places, std::move(wanted)}.fill({candidates}, taken);
  return taken;
}

}  // namespace rota::plan
