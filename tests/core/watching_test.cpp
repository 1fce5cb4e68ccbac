#include <doctest/doctest.h>

#include "core/activity.h"
#include "core/plan_views.h"
#include "core/runs.h"
#include "core/test_cluster.h"

namespace rota::core {
namespace {

constexpr Resources kWatchedNode{.cpus = 1, .memory = 1000};

ClusterNews news_since(const TestCluster& cluster, std::optional<std::uint64_t> cursor) {
  return tell_news(*cluster.core, Epoch{1}, cursor);
}

TEST_CASE("a watcher hears of each change once, and of nothing while nothing changes") {
  TestCluster cluster{{kWatchedNode}};
  cluster.commit();
  const ClusterNews first = news_since(cluster, {});
  cluster.pass(1min);
  CHECK(news_since(cluster, first.cursor).revision == first.revision);

  const JobId job = cluster.submit();
  const ClusterNews second = news_since(cluster, first.cursor);
  CHECK(second.revision != first.revision);
  CHECK_FALSE(second.incomplete);
  REQUIRE(second.jobs.size() == 2);
  CHECK((second.jobs[1].id == job && second.jobs[1].state == JobState::Running));
  REQUIRE(second.nodes.size() == 1);
  CHECK(second.nodes[0].state == NodeState::Allocated);
  CHECK(news_since(cluster, second.cursor).jobs.empty());

  cluster.disconnect(1);
  CHECK(news_since(cluster, second.cursor).revision != second.revision);
}

TEST_CASE("a watcher that has missed too much, or a restart, is told so") {
  TestCluster cluster{{kWatchedNode}};
  const std::uint64_t cursor = news_since(cluster, {}).cursor;
  CHECK(tell_news(*cluster.core, Epoch{2}, cursor).incomplete);
  for (std::size_t job = 0; job <= kNewsKept; ++job)
    REQUIRE(cluster.try_submit({user(1), {}, spec_of(), true}));
  const ClusterNews news = news_since(cluster, cursor);
  CHECK(news.incomplete);
  CHECK(news.jobs.size() == kNewsKept);
}

TEST_CASE("the figures count an array as its tasks, and promises as they are kept or withdrawn") {
  TestCluster cluster{{kWatchedNode}};
  const JobId first = cluster.submit();
  on_launch_sent(*cluster.core, cluster.job(first).run(), cluster.now);
  const JobId array = cluster.submit(array_of("1-300"));
  const auto count = [&cluster](JobState state) {
    std::uint64_t sum = 0;
    for (const JobCount& jobs : figures_of(*cluster.core).jobs)
      sum += jobs.state == state ? jobs.count : 0;
    return sum;
  };
  CHECK(count(JobState::Pending) == 300);
  CHECK(count(JobState::Running) == 1);
  CHECK(figures_of(*cluster.core).used.cpus == 1);
  CHECK(cluster.control(Action::Hold, compose("{}_1", number(array))).empty());
  CHECK(cluster.control(Action::Cancel, array).empty());
  const ClusterCounters counters = figures_of(*cluster.core).counters;
  CHECK(counters.submitted == 301);
  CHECK(counters.started == 1);
  CHECK(counters.promises_kept == 1);
  CHECK(counters.promises_withdrawn == 1);
  REQUIRE(counters.ended.size() == 1);
  CHECK(counters.ended[0].count == 300);
}

TEST_CASE("the plan names a waiting job only to those who may see its size") {
  TestCluster cluster{{kWatchedNode}};
  cluster.submit();
  const JobId waiting = cluster.submit();
  const auto seen_by = [&cluster](const Onlooker& onlooker) {
    const Stay stay = present_facts(*cluster.core, onlooker, {kDawn, kDawn + 9h}).stays.at(1);
    CHECK(stay.promised.has_value() == (stay.id != JobId{}));
    return stay.id;
  };
  policy::Caller impostor = user(1);
  impostor.vouched_for = false;
  CHECK(seen_by({user(1)}) == waiting);
  CHECK(seen_by({user(2, true)}) == waiting);
  CHECK(seen_by({.caller = user(2), .public_jobs = true}) == waiting);
  CHECK(seen_by({user(2)}) == JobId{});
  CHECK(seen_by({impostor}) == JobId{});
  CHECK(seen_by({.caller = user(1, true), .public_jobs = true, .anonymous = true}) == JobId{});
}

}  // namespace
}  // namespace rota::core
