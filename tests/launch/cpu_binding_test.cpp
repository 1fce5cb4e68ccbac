#include "launch/cpu_binding.h"

#include <doctest/doctest.h>

namespace rota::launch {
namespace {

using CpuLists = std::vector<CpuList>;

CpuLists bound_to(std::string_view text, const CpuLists& groups, std::uint32_t tasks,
                  std::uint32_t cpus_per_task = 1, const std::vector<BoundTask>& others = {}) {
  const auto bound =
      bind_tasks(parse_cpu_binding(text).value(), groups, tasks, cpus_per_task, others);
  CpuLists lists;
  for (const BoundTask& task : bound.value()) lists.push_back(task.cpus);
  return lists;
}

TEST_CASE("tasks get cores of their own before any share one") {
  const CpuLists cores = {{0, 4}, {1, 5}, {2, 6}};
  CHECK(bound_to("cores", cores, 4) == CpuLists{{0, 4}, {1, 5}, {2, 6}, {0, 4}});
  CHECK(bound_to("cores", cores, 1, 3) == CpuLists{{0, 1, 4, 5}});
}

TEST_CASE("a second step is bound beside the first") {
  CHECK(bound_to("threads", {{0}, {1}, {2}}, 2, 1, {{{0}}}) == CpuLists{{1}, {2}});
}

TEST_CASE("a socket takes tasks by the CPUs that the job has on it") {
  CHECK(bound_to("sockets", {{0}, {2, 3, 4}}, 4) == CpuLists{{0}, {2, 3, 4}, {2, 3, 4}, {2, 3, 4}});
}

TEST_CASE("listed CPUs repeat, and must be the job's") {
  const CpuLists cpus = {{0}, {1}, {4}, {5}};
  CHECK(bound_to("map_cpu:4*2,0", cpus, 4) == CpuLists{{4}, {4}, {0}, {4}});
  CHECK(bound_to("verbose,mask_cpu:0x30,3", cpus, 2) == CpuLists{{4, 5}, {0, 1}});
  const auto refused = bind_tasks(parse_cpu_binding("map_cpu:2").value(), cpus, 1, 1, {});
  CHECK(refused.error().message.find("0-1,4-5") != std::string::npos);
}

TEST_CASE("a binding that cannot be read is refused") {
  for (const char* text : {"", "corez", "map_cpu:", "map_cpu:1*0", "map_cpu:99999", "mask_cpu:0x0",
                           "mask_cpu:g", "map_cpu:1*99999999999"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_cpu_binding(text));
  }
}

}  // namespace
}  // namespace rota::launch
