// sbatch's failures in Slurm's words and with Slurm's statuses, after Rota's own cause and cure.
#pragma once

#include <string_view>
#include <vector>

#include "client/option_parser.h"
#include "model/job_spec.h"

namespace rota::compat {

inline constexpr int kSbatchBadUsage = 255;

// Gives 1, or $SLURM_EXIT_ERROR.
int sbatch_error(std::string_view text);

// Makes each of `options` set `status` as it fails, whichever source it was applied from.
void note_failure_status(std::vector<client::Option>& options, int& status);

// The job could not be made from `line` and its script. `option_status` is 0 if no option failed.
int report_unprepared(const Error& error, const client::Arguments& line, int option_status);
// The cluster did not take the job.
int report_refusal(const Error& error, const JobSpec& spec);

}  // namespace rota::compat
