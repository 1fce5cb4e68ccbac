#include "core/marks.h"

#include <doctest/doctest.h>

#include "core/node_views.h"
#include "core/reconfigure.h"
#include "core/test_cluster.h"

namespace rota::core {
namespace {

const Resources kSmallNode{.cpus = 2, .memory = 1024};

void find(TestCluster& cluster, std::vector<std::string> failures) {
  on_findings(*cluster.core, NodeId{0}, {.detected = kSmallNode, .failures = std::move(failures)},
              cluster.now);
  cluster.commit();
}

NodeView first_node(const TestCluster& cluster) { return list_nodes(*cluster.core).at(0); }

}  // namespace

TEST_CASE("a failing node is suspect, then down, and back once it passes; its job runs on") {
  TestCluster cluster{{kSmallNode}};
  const JobId running = cluster.submit();
  find(cluster, {"/home is not mounted"});
  const JobId waiting = cluster.submit();
  CHECK(first_node(cluster).state == NodeState::Suspect);
  cluster.pass(10min);
  CHECK(first_node(cluster).state == NodeState::Down);
  CHECK(first_node(cluster).reason == "/home is not mounted");
  CHECK(cluster.in_state(JobState::Running) == std::vector{running});
  find(cluster, {});
  CHECK(cluster.state(waiting) == JobState::Running);
  CHECK(cluster.take<NotifyAdmins>().size() == 3);
}

TEST_CASE("an admin's drain and reason outlast a check that fails and passes, and a restart") {
  TestCluster cluster{{kSmallNode}};
  REQUIRE(on_drain(*cluster.core, user(0, true), "n1", "bad fan", cluster.now));
  find(cluster, {"too hot"});
  find(cluster, {});
  cluster.restart();
  cluster.connect(1);
  CHECK(first_node(cluster).state == NodeState::Drained);
  CHECK(first_node(cluster).reason == "bad fan");
}

TEST_CASE("a failed hook marks the node and moves the job, even one that must not run twice") {
  TestCluster cluster{{kSmallNode, kSmallNode}};
  JobSpec spec = spec_of();
  spec.requeue = false;
  const JobId id = cluster.submit(spec);
  cluster.connect(1, {},
                  {{{id}, {.cause = EndCause::HookFailed, .node_fault = "the hook failed"}}});
  CHECK(first_node(cluster).state == NodeState::Drained);
  CHECK(cluster.state(id) == JobState::Running);
  CHECK(cluster.job(id).nodes.at(0).node == NodeId{1});
}

TEST_CASE("a node whose cleanup overruns takes no work and names the job; the job's others do") {
  TestCluster cluster{{kSmallNode, kSmallNode}};
  const JobId stuck = cluster.submit(spec_of({.min_nodes = 2, .max_nodes = 2, .tasks = 3}));
  cluster.control(Action::Cancel, stuck);
  cluster.report(2, {stuck}, EndCause::Stopped);
  cluster.pass(15s);
  CHECK(first_node(cluster).reason == "processes of job 1 have not ended yet");
  CHECK(cluster.state(cluster.submit(spec_of({.tasks = 2}))) == JobState::Running);
  const JobId next = cluster.submit();
  CHECK(cluster.state(next) == JobState::Pending);
  cluster.report(1, {stuck}, EndCause::Stopped);
  CHECK(cluster.state(next) == JobState::Running);
}

TEST_CASE("with no cleanup time, nodes that report a moment apart cost no promise") {
  TestCluster cluster{{kSmallNode, kSmallNode}, {.kill_grace = 0s, .cleanup_time = 0s}};
  const JobSpec wide = spec_of({.min_nodes = 2, .max_nodes = 2, .tasks = 4});
  const JobId first = cluster.submit(wide);
  const JobId next = cluster.submit(wide);
  cluster.report(1, {first}, EndCause::Exited, ExitStatus{});
  cluster.pass(100ms);
  cluster.report(2, {first}, EndCause::Stopped);
  CHECK(cluster.state(next) == JobState::Running);
  CHECK(cluster.job(next).withdrawn_promises.empty());
}

TEST_CASE("a reload keeps promises though the grace grows, and cannot take away a queue in use") {
  TestCluster cluster{{kSmallNode}};
  cluster.submit(spec_of({.tasks = 2}));
  const JobId waiting = cluster.submit(spec_of({.tasks = 2}));
  const std::optional<Time> promise = cluster.job(waiting).promised;
  CHECK_FALSE(on_reconfigure(*cluster.core, {.queues = {{.name = "other"}}}, cluster.now));
  REQUIRE(on_reconfigure(*cluster.core, {.kill_grace = 1h, .site = {.reserved_memory = 0}},
                         cluster.now));
  cluster.commit();
  cluster.restart();
  cluster.connect(1, {{JobId{1}}});
  CHECK(cluster.job(waiting).promised == promise);
}

TEST_CASE("a waiting job that asked for no memory still runs when the nodes come to have less") {
  TestCluster cluster{{kSmallNode}};
  const JobId running = cluster.submit(spec_of({.tasks = 2}));
  const JobId waiting = cluster.submit(spec_of({.tasks = 2}));
  REQUIRE(on_reconfigure(*cluster.core, {.site = {.reserved_memory = 100}}, cluster.now));
  cluster.end(running);
  CHECK(cluster.job(waiting).nodes.at(0).resources.memory == 924);
}

TEST_CASE("a hook that a reload adds counts before a waiting job's run is given up for dead") {
  TestCluster cluster{{kSmallNode, kSmallNode}};
  const JobId id =
      cluster.try_submit({.caller = user(1), .spec = spec_of({}, 1min), .hold = true})->job;
  Settings settings = cluster.core->settings;
  settings.site.jobs.hooks = {.before_job = "/hook", .timeout = 10min};
  REQUIRE(on_reconfigure(*cluster.core, settings, cluster.now));
  cluster.control(Action::Release, id);
  CHECK(cluster.job(id).overhead == 10min + 15s);
  cluster.disconnect(1);
  cluster.pass(11min);
  CHECK(cluster.job(id).attempt == Attempt{0});
}

TEST_CASE("an ended job whose queue has gone cannot be requeued") {
  TestCluster cluster{{kSmallNode}};
  cluster.end(cluster.submit());
  REQUIRE(on_reconfigure(*cluster.core, {.queues = {{.name = "other"}}}, cluster.now));
  CHECK(cluster.control(Action::Requeue, "1").starts_with("there is no queue 'main'"));
}

TEST_CASE("limits on a node's jobs and on a queue's running jobs are planned") {
  for (const Settings& settings : {Settings{.nodes = {{.names = {"n1"}, .max_jobs = 2}}},
                                   Settings{.queues = {{.name = "main", .max_running = 2}}}}) {
    TestCluster cluster{{{.cpus = 8, .memory = 1024}}, settings};
    for (int i = 0; i < 3; ++i) cluster.submit();
    CHECK(cluster.in_state(JobState::Running).size() == 2);
    CHECK(cluster.view("3").expected == kDawn + 1h + 15s);
  }
}

TEST_CASE("after a restore nothing runs again by itself") {
  TestCluster cluster{{kSmallNode}};
  const JobId running = cluster.submit(spec_of({.tasks = 2}));
  const JobId waiting = cluster.submit();
  cluster.restart();
  on_restored(*cluster.core, cluster.now);
  cluster.connect(1);
  CHECK(cluster.state(running) == JobState::NodeFail);
  CHECK(cluster.job(waiting).hold == Hold::Admin);
  CHECK(cluster.state(waiting) == JobState::Pending);
}

}  // namespace rota::core
