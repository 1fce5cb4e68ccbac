#include <doctest/doctest.h>

#include "node/agent/cgroup_layout.h"
#include "node/agent/cpu_choice.h"

namespace rota::node {
namespace {

using Numbers = std::vector<std::uint32_t>;

// Two domains of two cores, numbered as Linux does: core c has the threads c and c + 4.
std::vector<Cpu> machine(const Numbers& taken) {
  std::vector<Cpu> cpus;
  cpus.reserve(8);
  for (std::uint32_t number = 0; number < 8; ++number) {
    cpus.push_back({.number = number, .core = number % 4, .domain = number % 4 / 2});
  }
  for (const std::uint32_t number : taken) ++cpus[number].jobs;
  return cpus;
}

TEST_CASE("a job gets whole cores of one domain") {
  CHECK(choose_cpus(machine({}), 2) == Numbers{0, 4});
  CHECK(choose_cpus(machine({0}), 2) == Numbers{1, 5});
  CHECK(choose_cpus(machine({0}), 4) == Numbers{2, 3, 6, 7});
}

TEST_CASE("a small job fills a gap and leaves whole cores free") {
  CHECK(choose_cpus(machine({3}), 1) == Numbers{7});
}

TEST_CASE("CPUs are shared only when none is free") {
  CHECK(choose_cpus(machine({0, 1, 2, 4, 5, 7}), 2) == Numbers{3, 6});
  CHECK(choose_cpus(machine({0, 1, 2, 3, 4, 5, 6, 7, 0, 4}), 2) == Numbers{1, 5});
  CHECK(choose_cpus(machine({}), 64).size() == 8);
}

TEST_CASE("hierarchies are matched with their mounts, also where a container shows only a part") {
  const std::vector<Hierarchy> found =
      parse_hierarchies("3:pids:/\n2:cpu,cpuacct:/box/a:b\n1:memory:/elsewhere\n0::/\n",
                        "1 0 0:1 /box /cg/cpu rw shared:1 - cgroup cgroup rw,cpu,cpuacct\n"
                        "2 0 0:2 /box /cg/memory rw - cgroup cgroup rw,memory\n"
                        "3 0 0:3 / /cg/unified rw - cgroup2 cgroup2 rw\n");
  REQUIRE(found.size() == 2);
  CHECK(found[0].top.path == "/cg/cpu");
  CHECK(found[0].top.has("cpuacct"));
  CHECK(found[0].own == "/a:b");
  CHECK(found[1].top.unified);
  CHECK(found[1].own.empty());
}

}  // namespace
}  // namespace rota::node
