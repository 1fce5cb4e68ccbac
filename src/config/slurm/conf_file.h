// The syntax of slurm.conf and of the files beside it: KEY=VALUE pairs, comments, continued lines
// and Include. Nothing here knows what a key means.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/result.h"

namespace rota::config::slurm {

struct Files {
  // A file that does not exist is an error of kind NotFound.
  std::function<Result<std::string>(const std::string& path)> read;
  // The paths that a shell pattern stands for, in order.
  std::function<std::vector<std::string>(const std::string& pattern)> match;
};
// The machine's own. The path "-" is stdin.
Files real_files();

struct Place {
  std::string file;
  std::int32_t line = 0;  // 0 for what the file leaves unsaid.
};
// "FILE:LINE", or "FILE".
std::string format_place(const Place& place);

struct Setting {
  std::string key;  // As it is spelled.
  std::string value;
  Place place;
};
using Line = std::vector<Setting>;  // Never empty.

// With the lines of included files in place. A pattern that matches no file stays as the setting
// Include=PATTERN. An error in a file starts "FILE:LINE: ".
Result<std::vector<Line>> read_lines(const std::string& path, const Files& files);

// With its last slash; empty if `path` names no folder.
std::string folder_of(const std::string& path);

}  // namespace rota::config::slurm
