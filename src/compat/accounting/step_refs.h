// How sacct and sstat name jobs and their steps: 7, 7_3, 7.0, 7_3.batch.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/job_ref.h"

namespace rota::compat::accounting {

struct StepRef {
  JobRef job;
  std::optional<std::uint32_t> step;  // Empty is the job with all of its steps.
};

// Adds a list of them, between commas.
Result<void> add_step_refs(std::string_view list, std::vector<StepRef>& refs);

}  // namespace rota::compat::accounting
