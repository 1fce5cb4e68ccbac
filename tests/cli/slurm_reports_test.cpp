#include <doctest/doctest.h>

#include "cli/personal/slurm/reports.h"

namespace rota::cli::personal::slurm {
namespace {

TEST_CASE("scontrol's details give the end, and the memory and GPUs of each node") {
  const Result<JobReport> job = parse_job_report(R"(JobId=8 JobName=x JobState=FAILED
   JobState=RUNNING Reason=None Dependency=(null)
   RunTime=00:00:00 TimeLimit=1-00:05:00 TimeMin=N/A
   StartTime=1798200258 EndTime=1798286958 Deadline=N/A
   NodeList=n[1-3],big
     Nodes=n[1-2] CPU_IDs=0-7 Mem=800 GRES=
     Nodes=n3 CPU_IDs=0-1 Mem=0 GRES=gpu(CNT:2)
     Nodes=big CPU_IDs=0,2 Mem=200 GRES=gpu:a100:2(IDX:0,2),gpu:1(IDX:3),gpumem:9,nic:1
   Comment=a EndTime=5
)");
  REQUIRE(job);
  CHECK(job->running);
  CHECK(job->until == Time{std::chrono::seconds{1798286958}});
  CHECK(job->limit == std::chrono::minutes{1445});
  CHECK(job->nodes.size() == 4);
  REQUIRE(job->grants.size() == 3);
  CHECK(job->grants[0].memory == 800);
  CHECK(job->grants[0].gpus == 0);
  CHECK(job->grants[1].gpus == 2);
  CHECK(job->grants[2].gpus == 3);
  CHECK(!parse_job_report("No jobs in the system"));
}

TEST_CASE("a job without a limit has no end, whatever Slurm prints for it") {
  const auto job = parse_job_report("JobState=PENDING\nTimeLimit=UNLIMITED EndTime=1829736258");
  CHECK(job.value().until == kNever);
  CHECK(!job->limit);
}

TEST_CASE("the offer spreads the CPUs that sbatch estimates") {
  const Result<Estimate> size = parse_estimate(
      "sbatch: a plugin, using 99 words\n"
      "sbatch: Job 4 to start at 2027-01-01T10:00:00 using 5 processors on nodes n[1-2] in "
      "partition main\n");
  const AllocationOffer offer = make_offer(size.value(), {.memory_per_cpu = 100});
  REQUIRE(offer.nodes.size() == 2);
  CHECK(offer.nodes[0].cpus == 3);
  CHECK(offer.nodes[1].memory == 200);
  CHECK(offer.nodes[1].gpus == 0);
  CHECK(!parse_estimate("slurm 22.05"));
}

TEST_CASE("squeue's lines are read, and its warnings passed over") {
  const std::vector<QueueEntry> jobs = parse_queue(
      "squeue: warning: old\n8|FAILED|1798200259|5:00|2|NonZeroExitCode|rota: a|b\n"
      "9|RUNNING|1798200500|5:00|2|None|(null)\n10|CONFIGURING|N/A|5:00|4|None|(null)\n"
      "11|COMPLETING|1798200268|UNLIMITED|1|None|(null)\n");
  REQUIRE(jobs.size() == 4);
  CHECK(jobs[0].phase == Phase::Ended);
  CHECK(jobs[0].comment == "rota: a|b");
  CHECK(jobs[1].allocation.until == Time{std::chrono::seconds{1798200500}});
  CHECK(jobs[2].phase == Phase::Pending);
  CHECK(jobs[3].phase == Phase::Closing);
}

}  // namespace
}  // namespace rota::cli::personal::slurm
