#include <doctest/doctest.h>

#include "core/test_cluster.h"
#include "core/update.h"

namespace rota::core {
namespace {

const Resources kEightCpus{.cpus = 8, .memory = 4096};

}  // namespace

TEST_CASE("each kind of dependency follows the other job's outcome") {
  for (const std::int32_t code : {0, 1}) {
    TestCluster cluster{{kEightCpus}};
    const JobId first = cluster.submit();
    const JobId ok = cluster.submit(dependent("afterok:1"));
    const JobId not_ok = cluster.submit(dependent("afternotok:1"));
    const JobId any = cluster.submit(dependent("afterany:1"));
    CHECK(cluster.state(cluster.submit(dependent("after:1"))) == JobState::Running);
    CHECK_FALSE(cluster.job(ok).promised);
    CHECK(cluster.view("2").explanation == "for job 1 to end successfully");
    cluster.end(first, code);
    CHECK(cluster.state(code == 0 ? ok : not_ok) == JobState::Running);
    CHECK(cluster.state(code == 0 ? not_ok : ok) == JobState::Cancelled);
    CHECK(cluster.state(any) == JobState::Running);
  }
}

TEST_CASE("afterok on a job that has failed and left memory is refused") {
  TestCluster cluster{{kEightCpus}};
  cluster.end(cluster.submit(), 1);
  CHECK(cluster.try_submit(dependent("afterok:1"))
            .error()
            .message.starts_with("the dependency afterok:1 cannot be met"));
  CHECK(cluster.try_submit(dependent("afterok:7")).error().kind == ErrorKind::NotFound);
}

TEST_CASE("with a choice of conditions, one is enough") {
  TestCluster cluster{{kEightCpus}};
  const JobId first = cluster.submit();
  const JobId second = cluster.submit();
  const JobId either = cluster.submit(dependent("afterok:1?afterok:2"));
  cluster.end(first, 1);
  CHECK(cluster.state(either) == JobState::Pending);
  cluster.end(second);
  CHECK(cluster.state(either) == JobState::Running);
}

TEST_CASE("a delay counts from the other job's start") {
  TestCluster cluster{{kEightCpus}};
  cluster.submit();
  cluster.pass(4min);
  const JobId later = cluster.submit(dependent("after:1+10"));
  cluster.pass(7min);
  CHECK(cluster.job(later).start == kDawn + 10min);
}

TEST_CASE("singletons of one name and owner run one at a time, in order") {
  TestCluster cluster{{kEightCpus}};
  const JobId first = cluster.submit(dependent("singleton"));
  const JobId second = cluster.submit(dependent("singleton"));
  cluster.submit(dependent("singleton"));
  const JobId others = cluster.try_submit({user(2), {}, dependent("singleton")})->job;
  cluster.end(first, 1);
  CHECK(cluster.in_state(JobState::Running) == std::vector{second, others});
}

TEST_CASE("a failure cancels a long chain") {
  TestCluster cluster{{kEightCpus}};
  const JobId first = cluster.submit();
  for (int link = 1; link < 500; ++link) cluster.submit(dependent(compose("afterok:{}", link)));
  cluster.end(first, 1);
  CHECK(cluster.in_state(JobState::Cancelled).size() == 499);
}

TEST_CASE("an update cannot close a circle of dependencies") {
  TestCluster cluster{{kEightCpus}};
  const JobId held = cluster.try_submit({.caller = user(1), .spec = spec_of(), .hold = true})->job;
  cluster.submit(dependent("afterok:1"));
  cluster.submit(dependent("singleton"));
  for (const char* dependency : {"afterany:2", "afterany:3"}) {
    const auto receipt =
        on_update(*cluster.core, user(1), {held}, dependent(dependency), cluster.now);
    REQUIRE_FALSE(receipt);
    CHECK(receipt.error().message.find("circle") != std::string::npos);
  }
}

TEST_CASE("an end that is learnt during a recovery counts even if the controller dies again") {
  TestCluster cluster{{kEightCpus, kEightCpus}};
  const JobId first = cluster.submit();
  const JobId second = cluster.submit(dependent("afterok:1"));
  cluster.restart();
  cluster.connect(1, {}, {{{first}, {.exit = ExitStatus{}, .at = cluster.now}}});
  cluster.restart();
  cluster.connect(1);
  cluster.connect(2);
  CHECK(cluster.state(second) == JobState::Running);
}

}  // namespace rota::core
