#include "launch/job_variables.h"

#include <doctest/doctest.h>

#include <algorithm>

namespace rota::launch {
namespace {

// The last of three nodes of an array task that asked for everything.
JobSite site() {
  JobSpec spec{.name = "name",
               .shape = {.tasks = 5, .tasks_per_node = 2, .cpus_per_task = 1, .memory_per_cpu = 9},
               .array = ArraySpec{*IndexSet::parse("1-5:2")}};
  spec.project = "p1";
  spec.reservation = "course";
  spec.checkpoint = Checkpoint{};
  Job job{.id = JobId{18}, .spec = std::make_shared<const JobSpec>(std::move(spec))};
  job.attempt = Attempt{1};
  job.checkpoints = 2;
  job.task = ArrayTask{JobId{16}, 3};
  job.nodes = {{.tasks = 2}, {.tasks = 2}, {.tasks = 1, .gpu_indices = {0, 2}}};
  return {.launch = {.job = job, .node_names = {"n1", "n2", "n3"}, .node_index = 2},
          .one_machine = true};
}

bool has(const Environment& environment, std::string_view entry) {
  return std::find(environment.begin(), environment.end(), entry) != environment.end();
}

TEST_CASE("a step's variables count only the step's nodes") {
  const Environment found = step_variables(site(), {.id = 7, .tasks = {2, 0, 1}});
  for (const char* entry :
       {"SLURM_NODEID=1", "SLURM_GTIDS=2", "SLURM_STEP_NODELIST=n[1,3]", "SLURM_NODELIST=n[1-3]",
        "SLURM_STEP_TASKS_PER_NODE=2,1", "SLURM_NTASKS=3", "SLURM_JOB_NUM_NODES=3",
        "ROTA_STEP_ID=7", "SLURM_ARRAY_TASK_STEP=2", "CUDA_VISIBLE_DEVICES=0,2"}) {
    CAPTURE(entry);
    CHECK(has(found, entry));
  }
}

TEST_CASE("a job hears of its project, reservation and checkpoints only if it has them") {
  JobSite plain = site();
  plain.launch.job.spec = std::make_shared<const JobSpec>();
  for (const std::string_view entry :
       {"ROTA_JOB_PROJECT=p1", "SLURM_JOB_ACCOUNT=p1", "ROTA_JOB_RESERVATION=course",
        "SLURM_JOB_RESERVATION=course", "ROTA_CHECKPOINTS=2"}) {
    CAPTURE(entry);
    CHECK(has(script_variables(site()), entry));
    for (const std::string& other : script_variables(plain)) {
      CHECK(!other.starts_with(entry.substr(0, entry.find('=') + 1)));
    }
  }
}

TEST_CASE("nothing that describes one job leaks into a job that it submits") {
  Environment inside =
      overlay(script_variables(site()), step_variables(site(), {.tasks = {1, 1, 1}}));
  inside = overlay(overlay(inside, task_variables(2, 0)), {"ROTA_DIR=/d", "SLURM_CONF=/c"});
  Environment left = without_job_variables(inside);
  std::sort(left.begin(), left.end());
  CHECK(left == Environment{"ROTA_DIR=/d", "ROTA_SOCKET=", "SLURM_CLUSTER_NAME=", "SLURM_CONF=/c"});
}

TEST_CASE("a user's own choice of GPUs stays") {
  CHECK(without_job_variables({"CUDA_VISIBLE_DEVICES=1"}) == Environment{"CUDA_VISIBLE_DEVICES=1"});
}

TEST_CASE("an overlay replaces whole names only") {
  CHECK(overlay({"A=1", "AB=2", "A=3"}, {"A=4"}) == Environment{"AB=2", "A=4"});
}

TEST_CASE("counts per node are written as Slurm writes them") {
  CHECK(compress_counts({4, 4, 1, 4}) == "4(x2),1,4");
}

}  // namespace
}  // namespace rota::launch
