// The names of files that travel with a job, and how much may travel back.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/job.h"

namespace rota {

inline constexpr std::uint64_t kMaxStageOutBytes = std::uint64_t{256} << 20U;
inline constexpr std::size_t kMaxStagedFiles = 10'000;  // Each way, with the folders.

// `path` without its empty and `.` parts; the folder itself is "". Nothing if it could lead out of
// the folder that it starts in.
std::optional<std::string> inner_path(std::string_view path);

enum class PathMatch : std::uint8_t {
  None,
  Above,  // A folder of this name could hold something that matches.
  Whole,  // It matches, or lies in a folder that does.
};

// `pattern` is as in a shell. Both are inner paths.
PathMatch match_path(std::string_view pattern, std::string_view name);

// The job's --stage-out patterns as inner paths, with fields such as %j filled in.
std::vector<std::string> stage_out_patterns(const Job& job, const std::string& node);

}  // namespace rota
