#include "launch/placement.h"

#include <doctest/doctest.h>

namespace rota::launch {
namespace {

using Counts = std::vector<std::uint32_t>;

// The job has 3 tasks and 1 task, of 2 CPUs each.
std::vector<StepNode> job(std::uint32_t busy_first = 0, std::uint32_t busy_second = 0) {
  return {{"n1", 3, 6, busy_first}, {"n2", 1, 2, busy_second}};
}

Counts placed(const StepRequest& request, const std::vector<StepNode>& nodes = job()) {
  const auto tasks = place_step(request, nodes);
  REQUIRE(tasks);
  return tasks->value_or(Counts{});
}

std::string refusal(const StepRequest& request) {
  const auto tasks = place_step(request, job());
  REQUIRE(!tasks);
  return tasks.error().message;
}

TEST_CASE("a step takes the job's size unless it is told otherwise") {
  CHECK(placed({}) == Counts{3, 1});
  CHECK(placed({.tasks = 4}) == Counts{3, 1});
  CHECK(placed({.tasks = 2}) == Counts{1, 1});
  CHECK(placed({.min_nodes = 1, .max_nodes = 1}) == Counts{3, 0});
  CHECK(placed({.tasks_per_node = 2}) == Counts{2, 2});
  CHECK(placed({.tasks = 2, .tasks_per_node = 2}) == Counts{2, 0});
}

TEST_CASE("a step may divide the job's CPUs in another way") {
  CHECK(placed({.tasks = 8}) == Counts{6, 2});
  CHECK(placed({.cpus_per_task = 3}) == Counts{2, 0});
}

TEST_CASE("a step goes where it is told") {
  CHECK(placed({.named_nodes = {"n2"}}) == Counts{0, 1});
  CHECK(placed({.tasks = 1, .excluded_nodes = {"n1"}}) == Counts{0, 1});
}

TEST_CASE("a step prefers idle CPUs, and only an exclusive one waits for them") {
  CHECK(placed({.tasks = 1}, job(6, 0)) == Counts{0, 1});
  CHECK(placed({.tasks = 1}, job(6, 2)) == Counts{1, 0});
  CHECK(placed({.tasks = 1, .exclusive = true}, job(6, 2)).empty());
  CHECK(placed({.tasks = 2, .exclusive = true}, job(0, 2)) == Counts{2, 0});
}

TEST_CASE("an exclusive step waits for the memory that it asks for") {
  const std::vector<StepNode> nodes{
      {.name = "n1", .tasks = 4, .cpus = 4, .memory = 400, .busy_memory = 250}};
  CHECK(placed({.tasks = 2, .exclusive = true, .memory_per_node = 150}, nodes) == Counts{2});
  CHECK(placed({.tasks = 1, .exclusive = true, .memory_per_node = 200}, nodes).empty());
  CHECK(placed({.tasks = 2, .exclusive = true, .memory_per_cpu = 100}, nodes).empty());
  CHECK(placed({.tasks = 2, .memory_per_cpu = 100}, nodes) == Counts{2});
  CHECK(!place_step({.tasks = 1, .memory_per_node = 401}, nodes));
  CHECK(!place_step({.tasks = 3, .memory_per_cpu = 200}, nodes));
}

TEST_CASE("a step that is larger than its job is refused with the size that fits") {
  CHECK(refusal({.tasks = 9}).ends_with("-n 8 or fewer"));
  CHECK(refusal({.min_nodes = 3}).ends_with("-N 2 or fewer"));
  CHECK(refusal({.cpus_per_task = 7}).starts_with("no node of the job has room"));
  CHECK(refusal({.named_nodes = {"n3"}}) == "n3 is not one of the job's nodes");
}

}  // namespace
}  // namespace rota::launch
