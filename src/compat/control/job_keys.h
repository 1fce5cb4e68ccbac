// The keys of `scontrol update JobId=...`. Most are another name for an option of `rota update`.
#pragma once

#include <string>
#include <vector>

#include "compat/control/words.h"
#include "model/views.h"

namespace rota::compat::control {

std::vector<Keyword> job_keywords();

struct JobChanges {
  JobFilter filter;                     // Which jobs: by ids, or else by name and user.
  std::vector<Assignment> assignments;  // With the keys' whole names.
  bool hold = false;                    // Priority=0.
};

// Refuses the keys that Rota lacks. The values are read by changed_spec().
Result<JobChanges> read_job_changes(const std::vector<Assignment>& assignments);
Result<JobSpec> changed_spec(const Job& job, const std::vector<Assignment>& assignments);

}  // namespace rota::compat::control
