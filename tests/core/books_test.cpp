#include "core/books.h"

#include <doctest/doctest.h>

#include "core/reconfigure.h"
#include "core/test_cluster.h"
#include "refusal.h"

namespace rota::core {
namespace {

TestCluster with_project(Project project, std::int32_t cpus = 1) {
  project.name = "p";
  project.members = {"user1"};
  project.per = GrantPeriod::Day;
  return TestCluster{{{cpus, 0, 8}}, {.projects = {std::move(project)}}};
}

Duration used_by_project(const TestCluster& cluster) {
  cluster.core->advance(cluster.now);
  return standing_of(*cluster.core, cluster.core->settings.projects.front()).used;
}

}  // namespace

TEST_CASE("a job is charged to its owner's project, and to no other's") {
  TestCluster cluster = with_project({});
  CHECK(cluster.job(cluster.submit()).spec->project == "p");
  CHECK_REFUSED(cluster.try_submit({user(2), {}, {.project = "p"}}),
                "user2 is not among the members of the project p");
  CHECK_REFUSED(cluster.try_submit(JobSpec{.project = "q"}), "there is no project 'q'; use -A p");
  CHECK(cluster.try_submit({user(2), {}, {}}));
}

TEST_CASE(
    "an overdrawn project keeps its promises, and otherwise runs in gaps until its period ends") {
  TestCluster cluster = with_project({.grant = 1h});
  const JobId first = cluster.submit(spec_of({}, 2h));
  const JobId promised = cluster.submit(spec_of({}, 1h));
  cluster.pass(90min);
  const JobId late = cluster.submit(spec_of({}, 1min));
  const JobId other = cluster.try_submit({user(2), {}, spec_of({}, 30h)}).value().job;
  CHECK(cluster.view("3").reason == WaitReason::Gaps);
  cluster.end(first);
  cluster.end(promised);
  CHECK(cluster.job(promised).withdrawn_promises.empty());
  CHECK(cluster.state(other) == JobState::Running);
  CHECK_FALSE(cluster.job(late).promised);
  cluster.pass(23h);
  CHECK(cluster.job(late).promised_at == kDawn + 24h);
}

TEST_CASE("a job in a gap does not push a promised job into its slack") {
  TestCluster cluster = with_project({.grant = 0h}, 2);
  const auto submit_other = [&cluster](std::uint32_t tasks, Duration limit) {
    return cluster.try_submit({user(2), {}, spec_of({.tasks = tasks}, limit)}).value().job;
  };
  submit_other(1, 4h);
  submit_other(2, 1h);
  CHECK(cluster.state(cluster.submit(spec_of({}, 4h + 30min))) == JobState::Pending);
  CHECK(cluster.state(cluster.submit(spec_of({}, 3h))) == JobState::Running);
}

TEST_CASE("a promise does not go with a job to an overdrawn project") {
  TestCluster cluster{{{1, 0, 8}},
                      {.projects = {{.name = "good", .members = {"*"}},
                                    {.name = "spent", .members = {"*"}, .grant = 0h}}}};
  cluster.submit();
  const JobId job = cluster.submit();
  REQUIRE(cluster.update(job, [](JobSpec& spec) { spec.project = "spent"; }));
  CHECK_FALSE(cluster.job(job).promised);
}

TEST_CASE("a long grace that its owner began does not carry a job past the hard quota") {
  TestCluster cluster = with_project({.hard_quota = 1h});
  const JobId job = cluster.submit({.limit = 20h, .checkpoint = Checkpoint{10, 12h}});
  cluster.control(Action::Preempt, job);
  cluster.pass(1h);
  CHECK(cluster.take<LimitRun>().back().time_left == 5min);
}

TEST_CASE("usage is split at a period's end, and survives a restart and a change of period") {
  TestCluster cluster = with_project({.grant = 100h}, 2);
  const JobId job = cluster.submit(spec_of({.tasks = 2}, 40h));
  cluster.pass(27h);
  CHECK(used_by_project(cluster) == 6h);
  cluster.restart(1h);
  cluster.connect(1, {cluster.job(job).run()});
  CHECK(used_by_project(cluster) == 8h);
  cluster.end(job);
  CHECK(used_by_project(cluster) == 8h);
  Settings monthly = cluster.core->settings;
  monthly.projects.front().per = GrantPeriod::Month;
  REQUIRE(on_reconfigure(*cluster.core, monthly, cluster.now));
  CHECK(used_by_project(cluster) == 56h);
  CHECK(cluster.job(job).charged == 56h);
}

TEST_CASE("the soft quota signals once, and the hard one ends the job after the interval") {
  TestCluster cluster = with_project({.soft_quota = 1h, .hard_quota = 2h});
  const JobId job = cluster.submit(spec_of({}, 10h));
  cluster.pass(1h - 1ms);
  CHECK(cluster.take<SignalRun>().empty());
  cluster.pass(1ms);
  CHECK(cluster.take<SignalRun>().at(0).signal == cluster.core->settings.accounting.soft_signal);
  cluster.restart();
  cluster.connect(1, {cluster.job(job).run()});
  cluster.take<LimitRun>();
  cluster.pass(1h);
  const std::vector<SignalRun> signals = cluster.take<SignalRun>();
  REQUIRE(signals.size() == 1);
  CHECK(signals[0].signal == cluster.core->settings.accounting.hard_signal);
  CHECK(cluster.take<LimitRun>().at(0).time_left == 5min);
  cluster.pass(5min);
  cluster.report(1, cluster.job(job).run(), EndCause::TimeLimit);
  CHECK(cluster.state(job) == JobState::Cancelled);
  CHECK(cluster.job(job).changes.back().note == "the project p reached its hard quota");

  const JobId next = cluster.submit();
  CHECK(cluster.view("2").reason == WaitReason::Quota);
  cluster.pass(22h);
  CHECK(cluster.job(next).start == kDawn + 24h);
}

}  // namespace rota::core
