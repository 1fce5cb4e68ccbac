#include <doctest/doctest.h>

#include "core/test_cluster.h"
#include "refusal.h"

namespace rota::core {
namespace {

TestCluster with_urgency(std::size_t nodes) {
  return TestCluster{std::vector<Resources>(nodes, {1, 0, 8}),
                     {.queues = {{.name = "main"},
                                 {.name = "urgent", .urgent = true},
                                 {.name = "spare", .preemptible = true},
                                 {.name = "safe", .preemptible = false}}}};
}

JobSpec saving(std::string queue, Duration limit = 10h) {
  return {.queue = std::move(queue), .limit = limit, .checkpoint = Checkpoint{10, 1min}};
}

void save_and_exit(TestCluster& cluster, JobId id) {
  const Job job = cluster.job(id);
  cluster.report(number(job.nodes.front().node) + 1, job.run(), EndCause::Exited, ExitStatus{},
                 true);
}

}  // namespace

TEST_CASE("an urgent job preempts as few as it needs, from the preemptible queue first") {
  TestCluster cluster = with_urgency(4);
  const JobId spare = cluster.submit(saving("spare"));
  cluster.submit(saving("main"));
  cluster.submit(saving("safe"));
  cluster.submit(spec_of({}, 10h));
  const Quote quote =
      on_quote(*cluster.core, user(1).user, {.queue = "urgent", .limit = 1h}, cluster.now).value();
  const JobId urgent = cluster.submit({.queue = "urgent", .limit = 1h});
  CHECK(quote.promised == cluster.job(urgent).promised);
  const std::vector<LimitRun> orders = cluster.take<LimitRun>();
  REQUIRE(orders.size() == 1);
  CHECK((orders[0].run.job == spare && orders[0].checkpoint && orders[0].time_left == 1min));
  CHECK(cluster.job(urgent).promised < kDawn + 2min);
  cluster.pass(5s);
  save_and_exit(cluster, spare);
  CHECK(cluster.state(urgent) == JobState::Running);
  CHECK(cluster.job(spare).attempt == Attempt{1});
  CHECK_FALSE(cluster.job(spare).promised);

  // Three nodes cannot be had by preempting, so nobody is.
  cluster.submit({.queue = "urgent", .shape = {.tasks = 3}, .limit = 1h});
  CHECK(cluster.take<LimitRun>().empty());
}

TEST_CASE("an urgent array's promise comes forward with its first task's, and goes with it") {
  TestCluster cluster = with_urgency(1);
  cluster.submit(saving("spare"));
  JobSpec spec = array_of("1-2");
  spec.queue = "urgent";
  const JobId array = cluster.submit(spec);
  CHECK(cluster.job(array).promised < kDawn + 2min);
  CHECK(cluster.job(array).promised == cluster.task(array, 1).promised);
  cluster.pass(10min);  // The victim does not end.
  CHECK(cluster.job(array).promised.value_or(kNever) > cluster.now);
}

TEST_CASE("nobody is preempted for an urgent job that would then stand in a promise's way") {
  TestCluster cluster = with_urgency(1);
  cluster.submit(saving("main", 1h));
  const JobId promised = cluster.submit(spec_of({}, 1h));
  cluster.submit({.queue = "urgent", .limit = 3h});
  CHECK(cluster.take<LimitRun>().empty());
  cluster.submit({.queue = "urgent", .limit = 70min});
  CHECK(cluster.take<LimitRun>().size() == 1);
  CHECK(cluster.job(promised).withdrawn_promises.empty());
}

TEST_CASE("only a job with a checkpoint signal is preempted, and not if it had finished") {
  TestCluster cluster = with_urgency(2);
  CHECK(cluster.control(Action::Preempt, cluster.submit()).find("declared no --checkpoint") !=
        std::string::npos);
  const JobId job = cluster.submit(saving("main"));
  CHECK(cluster.control(Action::Preempt, "2", user(2)).find("belongs to") != std::string::npos);
  CHECK(cluster.control(Action::Preempt, job).empty());
  cluster.end(job);
  CHECK(cluster.state(job) == JobState::Completed);
}

TEST_CASE("quanta take the limit slice by slice, and preemption gives back what was not used") {
  TestCluster cluster{{{1, 0, 8}}, {.queues = {{.name = "main", .max_time = 4h}}}};
  JobSpec spec = saving("main");
  CHECK_REFUSED(cluster.try_submit(spec), "use -t 4h");
  spec.quantum = 4h;
  const JobId job = cluster.submit(spec);
  std::vector<Duration> slices;
  for (int run = 0; !has_ended(cluster.state(job)); ++run) {
    slices.push_back(cluster.take<LaunchRun>().at(0).time_left);
    CHECK(cluster.job(job).promised);
    cluster.pass(run == 1 ? 1h : slices.back() - 1min);
    if (run == 1) cluster.control(Action::Preempt, job);
    save_and_exit(cluster, job);
  }
  CHECK(slices == std::vector<Duration>{4h, 4h, 4h, 1h});
  CHECK(cluster.state(job) == JobState::Timeout);
  CHECK(cluster.job(job).charged == 10h - 3min);
}

TEST_CASE("a checkpoint that --signal implies is checked like any other") {
  TestCluster cluster{{{1, 0, 8}}};
  JobSpec spec{.limit = 10h, .warning_signal = WarningSignal{10, -1h}, .quantum = 1h};
  CHECK(cluster.job(cluster.submit(spec)).spec->checkpoint->grace == 1min);
  spec.warning_signal = WarningSignal{9, 1min};
  CHECK_REFUSED(cluster.try_submit(spec), "KILL");
}

TEST_CASE("slices do not use up the requeues that a failing node is allowed") {
  TestCluster cluster{{{1, 0, 8}}};
  JobSpec spec = saving("main", 100h);
  spec.quantum = 1h;
  const JobId job = cluster.submit(spec);
  for (int slice = 0; slice < 8; ++slice) save_and_exit(cluster, job);
  cluster.report(1, cluster.job(job).run(), EndCause::Lost);
  CHECK(cluster.state(job) == JobState::Running);
  CHECK(cluster.job(job).spent == 8h);
}

}  // namespace rota::core
