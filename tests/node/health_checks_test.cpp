#include "node/agent/health_checks.h"

#include <doctest/doctest.h>

#include "model/subnet.h"
#include "node/agent/networks.h"
#include "scratch_folder.h"

namespace rota::node {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a slow answer does not make a clock look wrong") {
  const Time noon{12h};
  CHECK(!check_clock(noon, noon + 55s, noon + 60s, 10s));
  CHECK(!check_clock(noon, noon - 10s, noon, 10s));
  CHECK(check_clock(noon, noon - 11s, noon, 10s) ==
        "its clock is more than 10s ahead of the controller's");
  CHECK(check_clock(noon, noon + 71s, noon + 60s, 10s) ==
        "its clock is more than 10s behind the controller's");
}

TEST_CASE("a node is measured against the most that it has had") {
  const test::ScratchFolder folder;
  const std::string file = folder / "size";
  CHECK(!check_size({8, 0, 32768}, file));
  CHECK(!check_size({16, 0, 65536}, file));
  CHECK(!check_size({16, 0, 65536 - 128}, file));
  CHECK(check_size({8, 0, 32768}, file)
            .value_or("")
            .starts_with("it has only 8 of its 16 CPUs and 32G of its 64G of memory"));
}

TEST_CASE("a subnet holds the addresses of its own family that share its prefix") {
  CHECK(is_in_subnet("10.1.15.255", "10.1.0.0/20"));
  CHECK(!is_in_subnet("10.1.16.0", "10.1.0.0/20"));
  CHECK(is_in_subnet("fd00:1::7", "fd00:1::/64"));
  CHECK(!is_in_subnet("fd00:2::7", "fd00:1::/64"));
  CHECK(!is_in_subnet("::1", "0.0.0.0/0"));
  CHECK(!is_in_subnet("10.1.0.0", "10.1.0.0/33"));
}

}  // namespace
}  // namespace rota::node
