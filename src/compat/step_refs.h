// How Slurm's commands name jobs and their steps: 7, 7_3, 7.0, 7_3.batch.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/job_ref.h"

namespace rota::compat {

// The job's script, as a step.
inline constexpr std::uint32_t kBatchStep = 0xFFFF'FFFBU;

struct JobOrStep {
  JobRef job;
  std::optional<std::uint32_t> step;  // Empty is the job with all of its steps.
};

// Adds a list of them, between commas.
Result<void> add_step_refs(std::string_view list, std::vector<JobOrStep>& refs);
// "0", "batch".
std::string step_word(std::uint32_t step);

}  // namespace rota::compat
