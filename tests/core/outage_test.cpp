#include <doctest/doctest.h>

#include "core/node_views.h"
#include "core/test_cluster.h"

namespace rota::core {
namespace {

const Resources kOneCpu{.cpus = 1, .memory = 1024};

}  // namespace

TEST_CASE("a job that ended during an outage keeps its true end, and promises stay") {
  TestCluster cluster{{kOneCpu}};
  const JobId first = cluster.submit();
  const JobId second = cluster.submit();
  const std::optional<Time> promise = cluster.job(second).promised;
  cluster.restart(70min);
  cluster.connect(1, {}, {{{first}, {.exit = ExitStatus{7}, .at = kDawn + 5min}}});
  CHECK(cluster.job(first).end == kDawn + 5min);
  CHECK(cluster.job(first).exit == ExitStatus{7});
  CHECK(cluster.take<ForgetRun>().size() == 1);
  CHECK(cluster.state(second) == JobState::Running);
  CHECK(cluster.job(second).promised == promise);
}

TEST_CASE("a launch that never arrived is sent again, but not to a node that has restarted") {
  TestCluster cluster{{kOneCpu}};
  const JobId id = cluster.submit();
  cluster.take<LaunchRun>();
  cluster.connect(1, {{id}});
  CHECK(cluster.take<LaunchRun>().empty());
  cluster.connect(1);
  CHECK(cluster.take<LaunchRun>().at(0).run == RunKey{id, Attempt{0}});
  cluster.connect(1, {}, {}, "after a reboot");
  CHECK(cluster.take<LaunchRun>().at(0).run == RunKey{id, Attempt{1}});
}

TEST_CASE("a job on a silent node is run again only once its limit has passed, if it may be") {
  for (const bool requeue : {true, false}) {
    TestCluster cluster{{kOneCpu, kOneCpu}};
    JobSpec spec = spec_of();
    spec.requeue = requeue;
    const JobId id = cluster.submit(spec);
    cluster.disconnect(1);
    cluster.pass(1h);
    CHECK(list_nodes(*cluster.core).at(0).state == NodeState::Down);
    CHECK(cluster.job(id).run() == RunKey{id, Attempt{0}});
    CHECK(cluster.state(id) == JobState::Running);
    cluster.pass(30s);
    CHECK(cluster.state(id) == (requeue ? JobState::Running : JobState::NodeFail));
    CHECK(cluster.job(id).nodes.at(0).node == NodeId{requeue ? 1U : 0U});
  }
}

TEST_CASE("a new controller launches nothing beside a run that the last one gave up") {
  TestCluster cluster{{kOneCpu}};
  const JobId old = cluster.submit();
  cluster.disconnect(1);
  cluster.pass(10min);
  cluster.control(Action::Cancel, old);
  REQUIRE(cluster.state(old) == JobState::Cancelled);
  JobSpec spec = spec_of();
  spec.requeue = false;
  const JobId next = cluster.submit(spec);
  cluster.connect(1, {{old}});
  cluster.restart();
  cluster.pass(4s);
  cluster.take<LaunchRun>();
  cluster.connect(1, {{old}});
  CHECK(cluster.take<LaunchRun>().empty());
  CHECK(cluster.state(next) == JobState::Pending);
  cluster.report(1, {old}, EndCause::Stopped);
  CHECK(cluster.state(next) == JobState::Running);
}

TEST_CASE("a job that was placed on an absent node soon moves to another") {
  TestCluster cluster{{kOneCpu, kOneCpu}};
  JobSpec spec = spec_of();
  spec.requeue = false;
  spec.begin = kDawn + 1s;
  const JobId id = cluster.submit(spec);
  cluster.disconnect(1);
  cluster.pass(4s);
  CHECK(cluster.job(id).nodes.at(0).node == NodeId{1});
  CHECK(cluster.job(id).withdrawn_promises.at(0).cause == PromiseCause::NodeFailed);
}

TEST_CASE("with no promise at stake, a new job keeps away from a node that has just gone") {
  TestCluster cluster{{kOneCpu, kOneCpu}};
  cluster.disconnect(1);
  CHECK(cluster.job(cluster.submit()).nodes.at(0).node == NodeId{1});
}

TEST_CASE("a node that returns with a cancelled job takes no work until that is gone") {
  TestCluster cluster{{kOneCpu}};
  const JobId cancelled = cluster.submit();
  cluster.disconnect(1);
  cluster.control(Action::Cancel, cancelled);
  cluster.pass(1min);
  CHECK(cluster.state(cancelled) == JobState::Cancelled);
  const JobId next = cluster.submit();
  CHECK(cluster.view("2").reason == WaitReason::NodesDown);
  cluster.take<StopRun>();
  cluster.connect(1, {{cancelled}});
  CHECK(cluster.take<StopRun>().size() == 1);
  CHECK(cluster.state(next) == JobState::Pending);
  cluster.report(1, {cancelled}, EndCause::Stopped);
  CHECK(cluster.state(next) == JobState::Running);
}

TEST_CASE("a script that ended in time is not a time-out because its other node ran to the limit") {
  TestCluster cluster{{kOneCpu, kOneCpu}};
  const JobId id = cluster.submit(spec_of({.tasks = 2}));
  cluster.restart(2h);
  cluster.connect(2, {}, {{{id}, {.cause = EndCause::TimeLimit, .at = kDawn + 1h}}});
  cluster.connect(1, {}, {{{id}, {.exit = ExitStatus{}, .at = kDawn + 1min}}});
  CHECK(cluster.state(id) == JobState::Completed);
  CHECK(cluster.job(id).end == kDawn + 1min);
}

}  // namespace rota::core
