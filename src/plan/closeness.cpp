#include "plan/closeness.h"

#include <algorithm>
#include <string>
#include <unordered_map>

#include "model/topology.h"

namespace rota::plan {
namespace {

using NamedPlaces = std::unordered_map<std::string_view, std::vector<std::int32_t>>;

NamedPlaces places_under(const std::vector<Switch>& switches) {
  std::unordered_map<std::string_view, std::size_t> parents;
  for (std::size_t index = 0; index < switches.size(); ++index) {
    for (const std::string& child : switches[index].switches) parents[child] = index;
  }
  NamedPlaces places;
  for (std::size_t index = 0; index < switches.size(); ++index) {
    std::vector<std::int32_t> path{static_cast<std::int32_t>(index)};
    for (auto up = parents.find(switches[index].name); up != parents.end();
         up = parents.find(switches[up->second].name)) {
      path.push_back(static_cast<std::int32_t>(up->second));
    }
    std::ranges::reverse(path);
    for (const std::string& node : switches[index].nodes) places[node] = path;
  }
  return places;
}

NamedPlaces places_in(const Torus& torus) {
  NamedPlaces places;
  std::vector<std::int32_t> at(torus.shape.size());
  for (const std::string& node : torus.nodes) {
    places[node] = at;
    for (std::size_t axis = at.size(); axis-- > 0 && ++at[axis] == torus.shape[axis];) at[axis] = 0;
  }
  return places;
}

}  // namespace

Wiring::Wiring(const Topology& topology, std::span<const std::string_view> names)
    : torus_shape_(topology.torus.shape) {
  NamedPlaces named =
      torus_shape_.empty() ? places_under(topology.switches) : places_in(topology.torus);
  for (const std::string_view name : names) places_.push_back(std::move(named[name]));
}

std::vector<FreeNode> Wiring::closest(std::vector<FreeNode> candidates, Wanted wanted) const {
  std::ranges::sort(candidates, {}, &FreeNode::node);
  const auto left_out = std::ranges::stable_partition(
      candidates, [this](const FreeNode& one) { return !places_[one.node].empty(); });
  std::vector<FreeNode> placed(candidates.begin(), left_out.begin());
  std::vector<FreeNode> taken = torus_shape_.empty()
                                    ? gather_under_switches(places_, std::move(placed), wanted)
                                    : gather_in_torus(places_, torus_shape_, placed, wanted);
  for (const FreeNode& one : taken) --wanted[one.kind];
  take_wanted({left_out.begin(), left_out.end()}, wanted, taken);
  return taken;
}

void take_wanted(std::span<const FreeNode> candidates, Wanted& wanted,
                 std::vector<FreeNode>& taken) {
  for (const FreeNode& one : candidates) {
    if (wanted[one.kind] == 0) continue;
    --wanted[one.kind];
    taken.push_back(one);
  }
}

}  // namespace rota::plan
