// The #ROTA and #SBATCH lines of a job script.
//
// As in Slurm they count only at the start of a line, and only above the first command. A line
// that looks meant as one but does not count leaves a warning. Messages name the file and line.
#pragma once

#include <string_view>

#include "client/job_options.h"

namespace rota::client {

// Applies the directives of `script`, which has LF line ends, through `command`'s table.
Result<void> apply_directives(std::string_view script, std::string_view name,
                              const Command& command, JobRequest& request);

bool has_directives(std::string_view script);

}  // namespace rota::client
