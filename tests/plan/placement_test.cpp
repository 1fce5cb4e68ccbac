#include <doctest/doctest.h>

#include "plan/test_planner.h"

namespace rota::plan {

TEST_CASE("small jobs fill one node before they open another") {
  TestPlanner cluster{equal_nodes(2, 4)};
  CHECK(cluster.placement(cluster.submit(cpus(1), 10min)) == "n1:1");
  CHECK(cluster.placement(cluster.submit(cpus(2), 90min)) == "n1:1");
  CHECK(cluster.placement(cluster.submit(whole_nodes(1), 10min)) == "n2:1");
  CHECK(cluster.expected(cluster.submit(cpus(2), 10min)) == 10min);
}

TEST_CASE("tasks take the fewest nodes, or spread evenly over those asked for") {
  TestPlanner cluster{equal_nodes(6, 8)};
  CHECK(cluster.placement(cluster.submit({.tasks = 20}, 1h)) == "n1:8 n2:8 n3:4");
  CHECK(cluster.placement(cluster.submit({.min_nodes = 2, .max_nodes = 2, .tasks = 11}, 1h)) ==
        "n4:6 n5:5");
}

TEST_CASE("a job spans unlike nodes, each with the tasks that it can take") {
  TestPlanner cluster{{{.resources = {.cpus = 2}}, {.resources = {.cpus = 8}}}};
  CHECK(cluster.placement(cluster.submit({.min_nodes = 2, .max_nodes = 2, .tasks = 10}, 1h)) ==
        "n1:2 n2:8");
}

TEST_CASE("memory holds a job back where CPUs would not") {
  TestPlanner cluster{equal_nodes(1, 8)};
  cluster.submit({.memory_per_node = 700}, 1h);
  CHECK(cluster.expected(cluster.submit({.memory_per_node = 400}, 1h)) == 1h);
  CHECK(cluster.runs(cluster.submit({.tasks = 3, .memory_per_cpu = 100}, 1h)));
}

TEST_CASE("plain jobs leave GPU nodes alone, and GPU jobs get different devices") {
  TestPlanner cluster{{{.resources = {.cpus = 4, .gpus = 3}}, {.resources = {.cpus = 4}}}};
  CHECK(cluster.placement(cluster.submit(cpus(1), 1h)) == "n2:1");
  const JobId two = cluster.submit({.gpus_per_node = 2}, 1h);
  const JobId one = cluster.submit({.gpus_per_node = 1}, 2h);
  CHECK(cluster.shares.at(two).front().gpu_indices == std::vector<std::uint32_t>{0, 1});
  CHECK(cluster.shares.at(one).front().gpu_indices == std::vector<std::uint32_t>{2});
  CHECK(cluster.expected(cluster.submit({.gpus_per_node = 1}, 1h)) == 1h);
}

TEST_CASE("a node must have one feature of every group") {
  const Resources one{.cpus = 1};
  TestPlanner cluster{{{.resources = one, .features = {"ib"}},
                       {.resources = one, .features = {"amd", "ib"}},
                       {.resources = one, .features = {"intel"}}}};
  CHECK(cluster.placement(cluster.submit({.features = {{"amd", "intel"}, {"ib"}}}, 1h)) == "n2:1");
  CHECK_FALSE(cluster.planner.could_ever_run(make_demand({.features = {{"intel"}, {"ib"}}}, 0)));
}

TEST_CASE("a job that names a node waits for that node and moves no promise") {
  TestPlanner cluster{equal_nodes(2, 1)};
  const JobId brief = cluster.submit(whole_nodes(1), 1h);
  const JobId lasting = cluster.submit(whole_nodes(1), 3h);
  const JobId next = cluster.submit(whole_nodes(1), 4h);
  REQUIRE(cluster.placement(brief) == "n1:1");
  CHECK(cluster.expected(cluster.submit({.named_nodes = {"n1"}}, 1h)) == 5h);
  const JobId elsewhere = cluster.submit({.excluded_nodes = {"n1"}}, 1h);
  CHECK(cluster.expected(elsewhere) == 3h);
  CHECK(cluster.expected(next) == 1h);
  cluster.end(lasting, 30min);
  CHECK(cluster.causes.empty());
}

TEST_CASE("time-shared jobs share a node up to its share, and never with other jobs") {
  TestPlanner cluster{{{.resources = {.cpus = 4}, .share = 2}}};
  const Shape shared{.sharing = Sharing::TimeShared};
  CHECK(cluster.runs(cluster.submit(shared, 1h)));
  CHECK(cluster.runs(cluster.submit(shared, 2h)));
  CHECK(cluster.expected(cluster.submit(shared, 1h)) == 1h);
  CHECK(cluster.expected(cluster.submit(cpus(1), 1h)) == 2h);
}

TEST_CASE("a counted resource is in the plan like any other") {
  TestPlanner cluster{equal_nodes(4, 1)};
  cluster.planner.set_counter("solver", 3, PromiseCause::AdminChange);
  cluster.submit({.licenses = {{"solver", 2}}}, 1h);
  const JobId second = cluster.submit({.licenses = {{"solver", 2}}}, 1h);
  CHECK(cluster.expected(second) == 1h);
  CHECK(cluster.planner.blocking_counter(second, Time{}) == "solver");
  CHECK(cluster.runs(cluster.submit({.licenses = {{"solver", 1}}}, 5h)));
}

}  // namespace rota::plan
