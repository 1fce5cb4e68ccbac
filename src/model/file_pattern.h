// Name patterns for a job's files, as in Slurm: %j %J %A %a %x %u %N %n %t %s %%, with %4j to pad.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/job.h"

namespace rota {

struct PatternPlace {
  std::string node;  // %N
  std::uint32_t node_index = 0;
  std::uint32_t task = 0;
  std::optional<std::uint32_t> step;  // Empty for the batch script.
};

// The absolute path that `pattern` names; a relative one starts at the job's directory.
std::string expand_file_pattern(std::string_view pattern, const Job& job,
                                const PatternPlace& place);

}  // namespace rota
