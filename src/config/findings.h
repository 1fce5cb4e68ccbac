// Findings: rules that load, but can never match or cannot do what they say.
#pragma once

#include <string>
#include <vector>

#include "model/settings.h"

namespace rota::config {

struct Finding {
  std::int32_t line = 0;
  std::string message;   // The cause and the cure.
  bool is_note = false;  // It may well be meant.
};

// In the order of the file.
std::vector<Finding> review(const Settings& settings);
// "FILE:LINE: warning: ..." or "FILE:LINE: note: ...".
std::string format_finding(const std::string& file_name, const Finding& finding);

}  // namespace rota::config
