#include "core/arrays.h"

#include <doctest/doctest.h>

#include "core/listing.h"
#include "core/test_cluster.h"
#include "refusal.h"

namespace rota::core {
namespace {

const Resources kFourCpus{.cpus = 4, .memory = 4096};

void run_all(TestCluster& cluster, std::uint32_t failing_index = 1'000'000) {
  for (auto ids = cluster.in_state(JobState::Running); !ids.empty();
       ids = cluster.in_state(JobState::Running)) {
    for (const JobId id : ids) {
      const Job& job = cluster.job(id);
      cluster.end(id, job.task && job.task->index == failing_index ? 1 : 0);
    }
  }
}

}  // namespace

TEST_CASE("a million tasks are one record and a bounded number of jobs") {
  TestCluster cluster{{kFourCpus}};
  const JobId array = cluster.submit(array_of("1-1000000"));
  CHECK(cluster.jobs.size() == 1 + 4 + kArrayLookahead);
  CHECK(cluster.task(array, 200).promised);
  CHECK(cluster.view("1").waiting_tasks.text() == "5-1000000");
  cluster.control(Action::Cancel, array);
  for (const JobId id : cluster.in_state(JobState::Completing)) cluster.end(id);
  CHECK(cluster.state(array) == JobState::Cancelled);
  CHECK(cluster.view("1_999999").job.state == JobState::Cancelled);
}

TEST_CASE("a change to an array leaves a task the changes of its own") {
  TestCluster cluster{{kFourCpus}};
  const JobId array = cluster.submit(array_of("0-5", 1));
  const JobId own = cluster.task(array, 3).id;
  REQUIRE(cluster.update(own, [](JobSpec& spec) {
    spec.limit = 7min;
    spec.shape.cpus_per_task = 2;
    spec.shape.memory_per_cpu = 100;
  }));
  REQUIRE(cluster.update(array, [](JobSpec& spec) {
    spec.comment = "all";
    spec.shape.memory_per_node = 300;
  }));
  const JobSpec merged = *cluster.job(own).spec;
  CHECK((merged.limit == 7min && merged.shape.cpus_per_task == 2U && merged.comment == "all"));
  CHECK((merged.shape.memory_per_node == 300 && !merged.shape.memory_per_cpu));
  CHECK(*cluster.task(array, 4).spec == *cluster.job(array).spec);

  CHECK_REFUSED(cluster.update(array, [](JobSpec& spec) { spec.shape.tasks = 4; }),
                "task 1_3 has changes of its own");
  CHECK(*cluster.job(own).spec == merged);
  CHECK(cluster.job(array).spec->shape.tasks != 4U);
  run_all(cluster);
  CHECK(cluster.state(array) == JobState::Completed);
}

TEST_CASE("the % limit is planned, so that each task's promise counts on it") {
  TestCluster cluster{{kFourCpus}};
  const JobId array = cluster.submit(array_of("0-5", 2));
  CHECK(cluster.in_state(JobState::Running).size() == 2);
  CHECK(cluster.view("1_4").expected == kDawn + 150s);
  CHECK(cluster.view("1_2").reason == WaitReason::ArrayLimit);
  run_all(cluster);
  CHECK(cluster.state(array) == JobState::Completed);
}

TEST_CASE("an array fails with its task, and completes once that has been run again") {
  TestCluster cluster{{kFourCpus}};
  const JobId array = cluster.submit(array_of("0-8:2"));
  run_all(cluster, 4);
  CHECK(cluster.state(array) == JobState::Failed);
  CHECK(cluster.job(array).exit == ExitStatus{1});
  CHECK(cluster.control(Action::Requeue, "1_4").empty());
  CHECK(cluster.state(array) == JobState::Running);
  run_all(cluster);
  CHECK(cluster.state(array) == JobState::Completed);
  CHECK(cluster.job(array).array->completed == 5);
}

TEST_CASE(
    "an array that was cancelled before it began does not keep its old promise on a requeue") {
  TestCluster cluster{{kFourCpus}};
  const JobId blocker = cluster.submit(spec_of({.tasks = 4}));
  const JobId array = cluster.submit(array_of("1-2"));
  cluster.control(Action::Cancel, "2", user(1), "k");
  cluster.end(blocker);
  cluster.pass(5h);
  CHECK(cluster.control(Action::Requeue, "2_1").empty());
  CHECK(cluster.job(array).start <= cluster.job(array).promised);
}

TEST_CASE("a held array shows as held although one of its tasks is released") {
  TestCluster cluster{{kFourCpus}};
  cluster.control(Action::Hold, cluster.submit(array_of("1-4", 1)));
  cluster.control(Action::Release, "1_4");
  CHECK(cluster.view("1").reason == WaitReason::HeldByOwner);
  CHECK_FALSE(cluster.view("1").expected);
}

TEST_CASE("tasks far back in an array can be held and cancelled one by one") {
  TestCluster cluster{{kFourCpus}};
  const JobId array = cluster.submit(array_of("1-300"));
  CHECK(cluster.control(Action::Hold, "1_299").empty());
  CHECK(cluster.control(Action::Cancel, "1_[10-290]").empty());
  CHECK(cluster.control(Action::Cancel, "1_301").starts_with("there is no job 1_301"));
  const std::vector<JobView> rows =
      list_part(*cluster.core, {}, UserId{1}, {}, {}, cluster.now).views;
  CHECK(rows.front().waiting_tasks.text() == "5-9,291-298,300");
  CHECK(rows.size() == 1 + 4 + 1);
  run_all(cluster);
  CHECK(cluster.state(array) == JobState::Running);
  CHECK(cluster.job(array).array->completed == 18);
}

TEST_CASE(
    "aftercorr pairs tasks off, also those that were not yet jobs when the first array ended") {
  TestCluster cluster{{kFourCpus}};
  cluster.submit(array_of("1-300"));
  cluster.control(Action::Cancel, "1_[5-298]");
  const JobId second = cluster.submit(dependent("aftercorr:1", array_of("1-300")));
  cluster.end(cluster.task(JobId{1}, 2).id);
  CHECK(cluster.task(second, 2).state == JobState::Running);
  CHECK(cluster.task(second, 1).state == JobState::Pending);
  run_all(cluster, 299);
  CHECK(cluster.job(second).array->completed == 5);
  CHECK(cluster.task(second, 300).state == JobState::Completed);
  CHECK(has_ended(cluster.state(second)));
}

}  // namespace rota::core
