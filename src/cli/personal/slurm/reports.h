// What Slurm's commands print, as values. Times are read as SLURM_TIME_FORMAT=%s gives them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/allocation.h"
#include "model/result.h"

namespace rota::cli::personal::slurm {

// What a job was given on some of its nodes. A step learns its CPUs from its environment.
struct Grant {
  std::string nodes;     // A host list.
  Mebibytes memory = 0;  // 0 where Slurm does not hand memory out.
  std::uint32_t gpus = 0;
  ROTA_FIELDS(nodes, memory, gpus)
};

// From `scontrol --details show job ID`.
struct JobReport {
  bool running = false;
  Time until = kNever;
  std::optional<Duration> limit;
  std::vector<std::string> nodes;
  std::vector<Grant> grants;
  // What it asked for.
  Mebibytes memory_per_node = 0;
  Mebibytes memory_per_cpu = 0;
  bool may_have_gpus = false;
};
Result<JobReport> parse_job_report(std::string_view text);

// From `sbatch --test-only`.
struct Estimate {
  std::uint32_t cpus = 0;
  std::uint32_t nodes = 0;
};
Result<Estimate> parse_estimate(std::string_view text);

// What a job like `held`, of that size, will have.
AllocationOffer make_offer(const Estimate& size, const JobReport& held);

enum class Phase : std::uint8_t { Pending, Running, Closing, Ended };

// A line of `squeue --format=` kQueueFormat.
inline constexpr std::string_view kQueueFormat = "%i|%T|%e|%l|%D|%r|%k";
struct QueueEntry {
  Allocation allocation;  // Only the id, unless it runs.
  Phase phase = Phase::Pending;
  std::string state;
  std::string reason;
  std::string comment;
};
// Passes over lines of any other form.
std::vector<QueueEntry> parse_queue(std::string_view text);

}  // namespace rota::cli::personal::slurm
