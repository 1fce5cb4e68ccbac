#include "core/reconfigure.h"
#include "core/test_cluster.h"
#include "refusal.h"

namespace rota::core {
namespace {

const Resources kGpuNode{.cpus = 8, .gpus = 4, .memory = 8192};

Result<Receipt> submit_in_lab(TestCluster& cluster, std::uint32_t uid, JobSpec spec) {
  policy::Caller caller = user(uid);
  caller.groups = {"lab"};
  return cluster.try_submit({caller, {}, std::move(spec)});
}

}  // namespace

TEST_CASE(
    "a group's limit on GPUs holds across users, array tasks and a restart, and keeps promises") {
  TestCluster cluster{{kGpuNode}, {.device_rules = {{.who = "@lab", .max_in_all = 2}}}};
  CHECK_REFUSED(cluster.try_submit(spec_of({.gpus_per_node = 1})), "no gpu rule");
  CHECK_REFUSED(submit_in_lab(cluster, 1, spec_of({.tasks = 3, .gpus_per_task = 1})),
                "max_in_all in the gpu rule for @lab is 2");
  const JobId first = submit_in_lab(cluster, 1, spec_of({.gpus_per_node = 2})).value().job;
  JobSpec array = array_of("1-3");
  array.shape.gpus_per_node = 1;
  const JobId tasks = submit_in_lab(cluster, 2, array).value().job;
  const JobId task = cluster.task(tasks, 1).id;
  CHECK(cluster.job(task).promised > cluster.now + 1h);
  CHECK(cluster.view(std::to_string(number(task))).reason == WaitReason::DeviceLimit);
  cluster.restart();
  cluster.connect(1, {cluster.job(first).run()});
  CHECK(cluster.state(task) == JobState::Pending);
  cluster.end(first);
  CHECK(cluster.state(task) == JobState::Running);
  CHECK(cluster.task(tasks, 3).state == JobState::Pending);
  CHECK(cluster.job(task).withdrawn_promises.empty());

  REQUIRE(on_reconfigure(*cluster.core, {}, cluster.now));
  cluster.commit();
  CHECK(cluster.task(tasks, 3).state == JobState::Running);
}

TEST_CASE("under a rule, a job's open number of nodes is fixed so that its GPUs can be counted") {
  TestCluster cluster{{kGpuNode, kGpuNode, kGpuNode},
                      {.device_rules = {{.who = "*", .max_per_job = 2}}}};
  CHECK(cluster.job(cluster.submit(spec_of({.tasks = 12, .gpus_per_node = 1}))).nodes.size() == 2);
  CHECK_REFUSED(cluster.try_submit(spec_of({.tasks = 20, .gpus_per_node = 1})), "asks for 3 GPUs");
}

TEST_CASE("a reload keeps the pseudo-users that a job needs") {
  TestCluster cluster{{kGpuNode},
                      {.queues = {{.name = "main", .sealed = true}}, .sealing = {5000, 1}}};
  const JobId first = cluster.submit();
  const JobId second = cluster.submit();
  CHECK(cluster.state(second) == JobState::Pending);
  CHECK_REFUSED(on_reconfigure(*cluster.core, {}, cluster.now), "keep [sealing]");
  cluster.end(first);
  CHECK(cluster.job(second).pseudo_user == UserId{5000});
}

}  // namespace rota::core
