#include <doctest/doctest.h>

#include "plan/test_planner.h"

namespace rota::plan {

TEST_CASE("a failed node withdraws only the promises that it makes impossible") {
  TestPlanner cluster{equal_nodes(3, 1)};
  cluster.submit(whole_nodes(2), 1h);
  const JobId wide = cluster.submit(whole_nodes(3), 1h);
  const JobId narrow = cluster.submit(whole_nodes(2), 1h);
  const Duration promise = cluster.promise(narrow);
  cluster.set_up(3, false);
  CHECK(cluster.causes == std::map<JobId, PromiseCause>{{wide, PromiseCause::NodeFailed}});
  CHECK(cluster.standing(wide).stage == Stage::Parked);
  CHECK(cluster.promise(narrow) == promise);
  cluster.set_up(3, true);
  CHECK(cluster.standing(wide).promise);
}

TEST_CASE("a thousand jobs that need a dead node do not hold up the two behind them") {
  for (const Policy policy : {Policy::Promise, Policy::Fifo, Policy::Easy}) {
    TestPlanner cluster{equal_nodes(3, 1), {.policy = policy}};
    cluster.set_up(1, false);
    for (int i = 0; i < 1000; ++i) cluster.submit({.named_nodes = {"n1"}}, 1min);
    CHECK(cluster.runs(cluster.submit(cpus(1), 1h)));
    CHECK(cluster.runs(cluster.submit(cpus(1), 1h)));
  }
}

TEST_CASE("a job that outlives its slot keeps its node, and the slack absorbs it while it can") {
  TestPlanner cluster{equal_nodes(1, 1)};
  const JobId stuck = cluster.submit(whole_nodes(1), 60min);
  const JobId next = cluster.submit(whole_nodes(1), 60min);
  while (cluster.causes.empty()) {
    cluster.now = cluster.planner.next_deadline().time_since_epoch();
    cluster.replan();
    REQUIRE_FALSE(cluster.runs(next));
  }
  CHECK(cluster.now > 70min);
  CHECK(cluster.causes.at(next) == PromiseCause::CleanupOverran);
  cluster.end(stuck, cluster.now + 1s);
  CHECK(cluster.runs(next));
}

TEST_CASE("after an outage a missed job starts at once where those behind it have slack") {
  TestPlanner cluster{equal_nodes(1, 1)};
  const JobId first = cluster.submit(whole_nodes(1), 60min);
  const JobId missed = cluster.submit(whole_nodes(1), 60min);
  const JobId behind = cluster.submit(whole_nodes(1), 60min);
  cluster.end(first, 80min);
  CHECK(cluster.runs(missed));
  CHECK(cluster.expected(behind) == 140min);
  CHECK(cluster.causes == std::map<JobId, PromiseCause>{{missed, PromiseCause::ControllerOutage}});
}

TEST_CASE("a running job gets more time only where that displaces nobody") {
  TestPlanner cluster{equal_nodes(1, 1)};
  const JobId running = cluster.submit(whole_nodes(1), 1h);
  CHECK(cluster.planner.resize(running, Time{2h}, false, Time{}).done);
  CHECK(cluster.expected(cluster.submit(whole_nodes(1), 1h)) == 2h);
  CHECK_FALSE(cluster.planner.resize(running, Time{3h}, false, Time{}).done);
}

}  // namespace rota::plan
