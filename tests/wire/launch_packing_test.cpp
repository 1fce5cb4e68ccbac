#include "wire/launch_packing.h"

#include <doctest/doctest.h>

#include "model/codec.h"

namespace rota::wire {
namespace {

Launch launch_on(std::uint32_t nodes) {
  Launch launch;
  for (std::uint32_t index = 0; index < nodes; ++index) {
    launch.node_names.push_back(compose("n{}", index + 1));
    launch.job.nodes.push_back({.tasks = 16, .resources = {.cpus = 16, .memory = 4096}});
  }
  return launch;
}

TEST_CASE("a packed launch gives back its nodes, shares and addresses in their order") {
  Launch launch = launch_on(5);
  launch.node_names = {"n9", "n10", "gpu01", "n2", "big"};
  launch.network_names = {"fd77::1", "fd77::2", "10.0.0.3", "10.0.0.4", "big-ib"};
  launch.job.nodes[2].gpu_indices = {1, 3};
  launch.job.nodes[4].tasks = 3;
  const std::string plain = codec::encode(launch);
  pack_nodes(launch);
  CHECK(launch.job.nodes.empty());
  REQUIRE(unpack_nodes(launch));
  CHECK(codec::encode(launch) == plain);
}

TEST_CASE("a launch on ten thousand like nodes packs as small as one on two") {
  Launch wide = launch_on(10'000);
  Launch narrow = launch_on(2);
  pack_nodes(wide);
  pack_nodes(narrow);
  CHECK(codec::encode(wide).size() < codec::encode(narrow).size() + 10);
  REQUIRE(unpack_nodes(wide));
  CHECK(wide.node_names.back() == "n10000");
  CHECK(wide.job.nodes.size() == 10'000);
}

TEST_CASE("a damaged packed launch is refused") {
  Launch launch = launch_on(3);
  launch.node_names.pop_back();
  pack_nodes(launch);
  CHECK_FALSE(unpack_nodes(launch));
  launch.packed_nodes = "junk";
  CHECK_FALSE(unpack_nodes(launch));
}

}  // namespace
}  // namespace rota::wire
