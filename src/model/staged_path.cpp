#include "model/staged_path.h"

#include <fnmatch.h>

#include "model/file_pattern.h"
#include "model/path_parts.h"
#include "model/text.h"

namespace rota {

std::optional<std::string> inner_path(std::string_view path) {
  if (path.starts_with('/') || path.find('\0') != std::string_view::npos) return std::nullopt;
  return downward_path(path);
}

PathMatch match_path(std::string_view pattern, std::string_view name) {
  if (pattern.empty()) return PathMatch::Whole;
  const std::vector<std::string_view> wanted = split(pattern, '/');
  const std::vector<std::string_view> parts = split(name, '/');
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    if (index == parts.size()) return PathMatch::Above;
    const std::string rule{wanted[index]};
    const std::string part{parts[index]};
    if (rule != part && ::fnmatch(rule.c_str(), part.c_str(), FNM_PERIOD) != 0) {
      return PathMatch::None;
    }
  }
  return PathMatch::Whole;
}

std::vector<std::string> stage_out_patterns(const Job& job, const std::string& node) {
  std::vector<std::string> patterns;
  for (const std::string& typed : job.spec->stage_out) {
    // The slash keeps the job's folder from being put in front.
    const std::string filled = expand_file_pattern('/' + typed, job, {.node = node}).substr(1);
    if (auto pattern = inner_path(filled)) patterns.push_back(std::move(*pattern));
  }
  return patterns;
}

}  // namespace rota
