#include <doctest/doctest.h>

#include "core/test_cluster.h"
#include "core/update.h"

namespace rota::core {
namespace {

const Resources kTwoCpus{.cpus = 2, .memory = 2048};
const Shape kBothNodes{.min_nodes = 2, .max_nodes = 2, .sharing = Sharing::Exclusive};

Result<Receipt> update(TestCluster& cluster, JobId id, JobSpec spec) {
  spec.queue = "main";
  Result<Receipt> receipt = on_update(*cluster.core, user(1), {id}, std::move(spec), cluster.now);
  cluster.commit();
  return receipt;
}

}  // namespace

TEST_CASE(
    "a promise is a whole second, with a second for the launch, after a slot with its grace") {
  TestCluster cluster{{kTwoCpus, kTwoCpus}};
  cluster.now += 300ms;
  const JobId first = cluster.submit(spec_of(kBothNodes, 85s));
  const JobId second = cluster.submit(spec_of(kBothNodes));
  CHECK(cluster.job(first).promised == kDawn + 2s);
  CHECK(cluster.view("2").expected == cluster.now + 100s);
  CHECK(cluster.job(second).promised == kDawn + 127s);
}

TEST_CASE("nodes go to the next job only when every one has reported") {
  TestCluster cluster{{kTwoCpus, kTwoCpus}};
  const JobId first = cluster.submit(spec_of(kBothNodes));
  const JobId second = cluster.submit(spec_of(kBothNodes));
  cluster.report(1, {first}, EndCause::Exited, ExitStatus{3});
  CHECK(cluster.state(first) == JobState::Completing);
  CHECK(cluster.take<StopRun>().size() == 1);
  CHECK(cluster.state(second) == JobState::Pending);
  cluster.report(2, {first}, EndCause::Stopped);
  CHECK(cluster.state(first) == JobState::Failed);
  CHECK(cluster.job(first).exit == ExitStatus{3});
  CHECK(cluster.state(second) == JobState::Running);
}

TEST_CASE("a submission that is sent again makes no second job") {
  TestCluster cluster{{kTwoCpus}};
  const Submission submission{.caller = user(1), .key = "k", .spec = spec_of()};
  const JobId id = cluster.try_submit(submission)->job;
  cluster.restart();
  cluster.connect(1, {{id}});
  CHECK(cluster.try_submit(submission)->job == id);
  CHECK(cluster.jobs.size() == 1);
}

TEST_CASE("a requeue that is sent again, and the old attempt's report, change nothing") {
  TestCluster cluster{{kTwoCpus}};
  const JobId id = cluster.submit();
  CHECK(cluster.control(Action::Requeue, "1", user(1), "k").empty());
  cluster.report(1, {id}, EndCause::Stopped);
  CHECK(cluster.control(Action::Requeue, "1", user(1), "k").empty());
  cluster.report(1, {id}, EndCause::Stopped);
  CHECK(cluster.state(id) == JobState::Running);
  CHECK(cluster.job(id).attempt == Attempt{1});
}

TEST_CASE("a hold withdraws the promise on the record, and a release brings a new one") {
  TestCluster cluster{{kTwoCpus, kTwoCpus}};
  cluster.submit(spec_of(kBothNodes));
  const JobId id = cluster.submit();
  cluster.control(Action::Hold, id);
  CHECK_FALSE(cluster.job(id).promised);
  CHECK(cluster.job(id).withdrawn_promises.at(0).cause == PromiseCause::OwnerChange);
  CHECK(cluster.view("2").reason == WaitReason::HeldByOwner);
  cluster.control(Action::Release, id);
  CHECK(cluster.job(id).promised);
}

TEST_CASE("only its owner or an admin controls a job, and an admin's hold is the admin's") {
  TestCluster cluster{{kTwoCpus, kTwoCpus}};
  cluster.submit(spec_of(kBothNodes));
  cluster.submit();
  CHECK(cluster.control(Action::Cancel, "2", user(2)).starts_with("job 2 belongs to user1"));
  CHECK(cluster.control(Action::Hold, "2", user(0, true)).empty());
  CHECK(cluster.control(Action::Hold, "2").empty());
  CHECK(cluster.control(Action::Release, "2").starts_with("job 2 is held by an admin"));
}

TEST_CASE("an update keeps the promise if it can, and else records the owner's change") {
  TestCluster cluster{{kTwoCpus, kTwoCpus}};
  cluster.submit(spec_of(kBothNodes));
  const JobId id = cluster.submit(spec_of(kBothNodes));
  const JobId behind = cluster.submit(spec_of(kBothNodes));
  const Job before = cluster.job(id);
  const std::optional<Time> other_promise = cluster.job(behind).promised;
  REQUIRE(update(cluster, id, spec_of(kBothNodes, 30min)));
  CHECK(cluster.job(id).promised == before.promised);
  REQUIRE(update(cluster, id, spec_of(kBothNodes, 5h)));
  CHECK(cluster.job(id).promised > before.promised);
  CHECK(cluster.job(id).withdrawn_promises.at(0).promised == before.promised);
  CHECK(cluster.job(behind).promised == other_promise);
}

TEST_CASE("a running job's new limit reaches its nodes, unless it would break a promise") {
  TestCluster cluster{{kTwoCpus, kTwoCpus}};
  const JobId id = cluster.submit(spec_of(kBothNodes));
  REQUIRE(update(cluster, id, spec_of(kBothNodes, 2h)));
  CHECK(cluster.take<LimitRun>().at(1).time_left == 2h);
  cluster.submit();
  CHECK_FALSE(update(cluster, id, spec_of(kBothNodes, 9h)));
  CHECK_FALSE(update(cluster, id, spec_of({}, 2h)));
}

TEST_CASE("a running job whose files bear its name keeps that name") {
  TestCluster cluster{{kTwoCpus}};
  JobSpec spec = spec_of();
  spec.output = "%x.out";
  const JobId id = cluster.submit(spec);
  spec.name = "other";
  CHECK_FALSE(update(cluster, id, spec));
}

TEST_CASE("under fifo a job that can start has started by the time of the answer") {
  TestCluster cluster{{kTwoCpus}, {.planner = {.policy = Policy::Fifo}}};
  const JobId id =
      on_submit(*cluster.core, {.caller = user(1), .spec = spec_of()}, cluster.now)->job;
  CHECK(cluster.core->jobs.at(id).state == JobState::Running);
}

TEST_CASE("a waiting job is told the shorter limit and the smaller size that would start now") {
  TestCluster cluster{{kTwoCpus, kTwoCpus, kTwoCpus}};
  const auto nodes = [](std::uint32_t count) {
    return Shape{.min_nodes = count, .max_nodes = count, .sharing = Sharing::Exclusive};
  };
  const auto advice = [&cluster](const JobSpec& spec) {
    const Quote quote = on_quote(*cluster.core, user(1).user, spec, cluster.now).value();
    REQUIRE(quote.alternatives.at(0).starts_now);
    return quote.alternatives.at(0).options;
  };
  cluster.submit(spec_of(nodes(1), 50min));
  CHECK(advice(spec_of(nodes(3), 2h)) == "-N 2");
  cluster.submit(spec_of(nodes(3)));
  CHECK(advice(spec_of(nodes(2), 2h)) == "-t 45m");
  CHECK(cluster.jobs.size() == 2);
}

TEST_CASE("a request that can never run is refused with the nearest that can") {
  TestCluster cluster{{kTwoCpus, kTwoCpus}, {.nodes = {{.names = {"n1"}, .features = {"fast"}}}}};
  const auto refusal = [&cluster](const Shape& shape) {
    return cluster.try_submit(spec_of(shape)).error().message;
  };
  CHECK(refusal({.min_nodes = 9, .max_nodes = 9}).ends_with("is -N 2"));
  CHECK(refusal({.tasks = 5}).ends_with("is -n 4"));
  CHECK(refusal({.min_nodes = 3, .max_nodes = 3, .tasks = 6}).ends_with("is -N 2 -n 4"));
  CHECK(refusal({.cpus_per_task = 4, .memory_per_node = 9000}).ends_with("is -c 2 --mem 2G"));
  CHECK(refusal({.gpus_per_node = 1}).ends_with("is --gpus-per-node 0"));
  CHECK(refusal({.tasks = 3, .features = {{"fast"}}}).ends_with("is -n 2"));
  CHECK(refusal({.features = {{"fats"}}}).ends_with("use -C fast"));
  CHECK(refusal({.named_nodes = {"n7"}}).ends_with("the nodes are n[1-2]"));
  CHECK(refusal({.min_nodes = 0}).ends_with("use -N 1 or more"));
  CHECK(cluster.jobs.empty());
}

}  // namespace rota::core
