// What the parts of config/findings.h share. Only this folder's sources include this header.
#pragma once

#include "config/findings.h"

namespace rota::config {

struct Reviewer {
  const Settings& settings;
  std::vector<Finding> findings;

  // `path` is as in Settings::lines.
  void warn(const std::string& path, std::string message) {
    findings.push_back({line_of(settings, path), std::move(message)});
  }
  void note(const std::string& path, std::string message) {
    findings.push_back({line_of(settings, path), std::move(message), true});
  }
};

void review_rights(Reviewer& reviewer);

}  // namespace rota::config
