// Wiring: which of the free nodes are closest together, in a site's switches or torus.
//
// It chooses only among nodes that the calendar holds to be alike, so it can delay no job.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace rota {
struct Topology;
}

namespace rota::plan {

struct FreeNode {
  std::uint32_t node = 0;  // An index into the names that the Wiring was made with.
  std::uint32_t kind = 0;  // An index into Wanted.
};

using Wanted = std::vector<std::size_t>;  // How many nodes of each kind.

// For each node: its switches from the top down, or its coordinates. Empty if the site left it out.
using Places = std::vector<std::vector<std::int32_t>>;

class Wiring {
 public:
  Wiring(const Topology& topology, std::span<const std::string_view> names);

  // There must be enough of each kind. Nodes that the site left out come last.
  std::vector<FreeNode> closest(std::vector<FreeNode> candidates, Wanted wanted) const;

 private:
  Places places_;
  std::vector<std::int32_t> torus_shape_;  // Empty for switches.
};

// These two take candidates that all have a place, and take what they can of `wanted`.
std::vector<FreeNode> gather_under_switches(const Places& places, std::vector<FreeNode> candidates,
                                            Wanted wanted);
std::vector<FreeNode> gather_in_torus(const Places& places, std::span<const std::int32_t> shape,
                                      const std::vector<FreeNode>& candidates,
                                      const Wanted& wanted);

// Appends to `taken` those of `candidates` that are still wanted, in order.
void take_wanted(std::span<const FreeNode> candidates, Wanted& wanted,
                 std::vector<FreeNode>& taken);

}  // namespace rota::plan
