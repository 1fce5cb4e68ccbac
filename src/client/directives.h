// The #ROTA, #SBATCH and #PBS lines of a job script.
//
// As in Slurm they count only at the start of a line, and only above the first command. A line
// that looks meant as one but does not count leaves a warning. Messages name the file and line.
#pragma once

#include <string_view>

#include "client/job_options.h"
#include "client/pbs_options.h"

namespace rota::client {

// When #PBS lines count. #ROTA lines always do.
enum class PbsRule : std::uint8_t {
  UnlessSlurm,  // Only in a script that has no #SBATCH lines.
  AfterSlurm,   // As in Slurm: both count, and the #PBS lines win.
  Alone,        // #SBATCH lines do not count.
  Never,
};

struct PbsDirectives {
  PbsRule rule = PbsRule::UnlessSlurm;
  std::string prefix = "#PBS";  // Empty matches no line.
  bool found = false;           // Some lines count.
  PbsRequest request;           // What they say, for translate_pbs().
};

// Applies the directives of `script`, which has LF line ends, through `command`'s table, and
// gathers the #PBS lines in `pbs`.
Result<void> apply_directives(std::string_view script, std::string_view name,
                              const Command& command, JobRequest& request, PbsDirectives& pbs);

// Whether it has --ignore-pbs.
bool ignores_pbs(const Arguments& line);

bool has_directives(std::string_view script);

}  // namespace rota::client
