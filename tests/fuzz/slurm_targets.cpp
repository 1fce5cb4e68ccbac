// What Slurm's commands print.
#include "cli/personal/slurm/reports.h"
#include "targets.h"

namespace rota::fuzz {
namespace {

void slurm_reports(std::string_view input) {
  namespace slurm = cli::personal::slurm;
  const Result<slurm::JobReport> job = slurm::parse_job_report(input);
  const Result<slurm::Estimate> size = slurm::parse_estimate(input);
  if (job && size) ROTA_ASSERT(slurm::make_offer(*size, *job).nodes.size() == size->nodes);
  for (const slurm::QueueEntry& entry : slurm::parse_queue(input)) {
    ROTA_ASSERT(entry.allocation.until <= kNever);
  }
}

}  // namespace

std::vector<Target> slurm_targets() {
  return {{"slurm-reports",
           slurm_reports,
           {"JobId=8\nJobState=RUNNING TimeLimit=1-00:05:00 EndTime=1798286958\nNodeList=n[1-2]\n"
            " Nodes=n1 Mem=200 GRES=gpu:a100:2(IDX:0,2),gpu(CNT:2)\nMinMemoryCPU=1G\n"
            "Job 4 to start at 1 using 5 processors on nodes n[1-2] in partition main\n",
            "9|RUNNING|1798200500|5:00|2|None|rota: a|b\n"}}};
}

}  // namespace rota::fuzz
