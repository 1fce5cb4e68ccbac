// Nodes that are there only until some time.
#include <doctest/doctest.h>

#include "plan/test_planner.h"

namespace rota::plan {
namespace {

PlanNode lasting(Duration time) { return {.resources = {.cpus = 2}, .until = Time{time}}; }

}  // namespace

TEST_CASE("a job goes to the node that ends first, if it ends in time there") {
  TestPlanner plan{{lasting(5h), lasting(1h)}};
  CHECK(plan.placement(plan.submit(cpus(1), 1h)) == "n2:1");
  CHECK(plan.placement(plan.submit(cpus(1), 61min)) == "n1:1");
}

TEST_CASE("a job that would outlast every node is set aside, and holds up no other") {
  TestPlanner plan{{lasting(1h)}};
  CHECK(plan.standing(plan.submit(whole_nodes(1), 2h)).stage == Stage::Parked);
  plan.submit(whole_nodes(1), 10min);
  CHECK(plan.expected(plan.submit(whole_nodes(1), 10min)) == 10min);
}

TEST_CASE("a job that others shut out has no promise, and starts when they end early") {
  for (const Policy policy : {Policy::Promise, Policy::Fifo, Policy::Easy}) {
    CAPTURE(policy);
    TestPlanner plan{{lasting(1h)}, {.policy = policy}};
    const JobId first = plan.submit(cpus(2), 40min);
    const JobId second = plan.submit(cpus(2), 40min);
    const JobId third = plan.submit(cpus(2), 40min);
    CHECK_FALSE(plan.standing(second).promise);
    CHECK_FALSE(plan.standing(second).expected);
    plan.end(first, 10min);
    CHECK(plan.runs(second));
    plan.end(second, 21min);
    CHECK(plan.standing(third).stage == Stage::Parked);
  }
}

TEST_CASE("no job gets an unusable GPU") {
  TestPlanner plan{{{.resources = {.cpus = 2, .gpus = 2}, .unusable_gpus = {1}}}};
  const JobId job = plan.submit(Shape{.gpus_per_node = 2}, 1h);
  CHECK(plan.shares.at(job).front().gpu_indices == std::vector<std::uint32_t>{0, 2});
}

}  // namespace rota::plan
