#include <doctest/doctest.h>

#include "plan/test_planner.h"

namespace rota::plan {

TEST_CASE("a promise is the planned start plus a quarter of the wait") {
  TestPlanner cluster{equal_nodes(2, 1)};
  const JobId first = cluster.submit(whole_nodes(2), 60min);
  const JobId second = cluster.submit(whole_nodes(2), 20min);
  CHECK(cluster.runs(first));
  CHECK(cluster.promise(first) == 0min);
  CHECK(cluster.expected(second) == 60min);
  CHECK(cluster.promise(second) == 75min);
}

TEST_CASE("a short job backfills without delaying the wide one") {
  TestPlanner cluster{equal_nodes(4, 1)};
  cluster.submit(whole_nodes(3), 60min);
  const JobId wide = cluster.submit(whole_nodes(4), 30min);
  CHECK(cluster.runs(cluster.submit(whole_nodes(1), 10min)));
  CHECK(cluster.expected(wide) == 60min);
}

TEST_CASE("a job may use another's slack to start now, but no more than that") {
  TestPlanner cluster{equal_nodes(4, 1)};
  cluster.submit(whole_nodes(2), 60min);
  const JobId wide = cluster.submit(whole_nodes(4), 30min);
  CHECK_FALSE(cluster.runs(cluster.submit(whole_nodes(1), 76min)));
  CHECK(cluster.runs(cluster.submit(whole_nodes(1), 70min)));
  CHECK(cluster.expected(wide) == 70min);
  CHECK(cluster.promise(wide) == 75min);
}

TEST_CASE("an early end moves jobs forward and leaves their promises") {
  TestPlanner cluster{equal_nodes(1, 1)};
  const JobId first = cluster.submit(whole_nodes(1), 60min);
  const JobId second = cluster.submit(whole_nodes(1), 60min);
  const JobId third = cluster.submit(whole_nodes(1), 60min);
  cluster.end(first, 5min);
  CHECK(cluster.runs(second));
  CHECK(cluster.expected(third) == 65min);
  CHECK(cluster.promise(third) == 150min);
}

TEST_CASE("a freed node goes to the higher priority, and among equals to the shorter job") {
  for (const std::int32_t priority : {0, 1}) {
    TestPlanner cluster{equal_nodes(1, 1)};
    const JobId first = cluster.submit(whole_nodes(1), 10h);
    Request request = request_for(whole_nodes(1), 60min);
    request.priority = priority;
    const JobId longer = cluster.submit(request);
    const JobId shorter = cluster.submit(whole_nodes(1), 5min);
    cluster.end(first, 5min);
    CHECK(cluster.runs(priority > 0 ? longer : shorter));
  }
}

TEST_CASE("a flood gets promises for one day of the cluster and forecasts beyond") {
  TestPlanner cluster{equal_nodes(1, 1)};
  std::vector<JobId> flood;
  flood.reserve(5);
  for (int i = 0; i < 5; ++i) flood.push_back(cluster.submit(whole_nodes(1), 12h, 1));
  CHECK(cluster.promise(flood[2]) == 30h);
  CHECK_FALSE(cluster.standing(flood[3]).promise);
  CHECK(cluster.expected(flood[3]) == 36h);
  CHECK(cluster.expected(flood[4]) == 48h);
  CHECK(cluster.expected(cluster.submit(whole_nodes(1), 20h, 2)) == 36h);

  cluster.end(flood[0], 12h);
  CHECK(cluster.standing(flood[3]).promise);
  CHECK_FALSE(cluster.standing(flood[4]).promise);
}

TEST_CASE("a user's first waiting job is promised however large it is") {
  TestPlanner cluster{equal_nodes(1, 1)};
  cluster.submit(whole_nodes(1), 4h);
  CHECK(cluster.promise(cluster.submit(whole_nodes(1), 100h)) == 5h);
}

TEST_CASE("a begin time earns no slack, and a window holds the whole slot") {
  TestPlanner cluster{equal_nodes(1, 1)};
  Request later = request_for(whole_nodes(1), 1h);
  later.demand.not_before = Time{8h};
  CHECK(cluster.promise(cluster.submit(later)) == 8h);
  Request nightly = request_for(whole_nodes(1), 2h);
  nightly.demand.windows = {std::make_shared<const Timetable>(
      kAllTime, parse_week_hours("1-2,7-12").value(), std::make_shared<const Zone>())};
  CHECK(cluster.expected(cluster.submit(nightly)) == 9h);
}

TEST_CASE("jobs behind the window move forward when the planner is idle") {
  TestPlanner cluster{equal_nodes(1, 1), {.window = 2}};
  const JobId first = cluster.submit(whole_nodes(1), 10h);
  JobId last{};
  for (int i = 0; i < 10; ++i) last = cluster.submit(whole_nodes(1), 1h);
  cluster.end(first, 1h);
  CHECK(cluster.expected(last) == 19h);
  while (cluster.planner.untidy()) cluster.planner.tidy(Time{1h});
  CHECK(cluster.expected(last) == 10h);
}

TEST_CASE("fifo lets nothing pass, and easy only what does not delay the first in line") {
  for (const Policy policy : {Policy::Fifo, Policy::Easy}) {
    TestPlanner cluster{equal_nodes(4, 1), {.policy = policy}};
    cluster.submit(whole_nodes(2), 60min);
    const JobId wide = cluster.submit(whole_nodes(4), 30min);
    CHECK_FALSE(cluster.runs(cluster.submit(whole_nodes(1), 61min)));
    CHECK(cluster.runs(cluster.submit(whole_nodes(1), 60min)) == (policy == Policy::Easy));
    CHECK(cluster.expected(wide) == 60min);
    CHECK_FALSE(cluster.standing(wide).promise);
  }
}

}  // namespace rota::plan
