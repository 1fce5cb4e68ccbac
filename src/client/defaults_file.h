// The file in which `rota defaults` keeps a user's usual options, and which they may edit:
//
//   time = 2h
//   exclusive
//   [pantanal]     # What follows is only for that cluster.
//   time = 30m
//
// This is its syntax alone. client/job_defaults.h knows what the names mean.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/result.h"

namespace rota::client {

inline constexpr std::size_t kMaxDefaultsBytes = std::size_t{64} << 10U;

struct DefaultsLine {
  std::string text;  // As the file has it.
  std::size_t number = 0;
  std::string cluster;  // Of the heading that it is, or is under.
  std::string name;     // An option's name or letter. Empty for a heading, a comment or a gap.
  std::string value;
  bool heading = false;

  bool names_cluster() const { return name == "cluster" || name == "clusters" || name == "M"; }
};

struct DefaultsFile {
  std::string path;
  std::vector<DefaultsLine> lines;

  // "PATH:LINE".
  std::string place_of(const DefaultsLine& line) const;
  std::string text() const;
};

// $XDG_CONFIG_HOME/rota/defaults or ~/.config/rota/defaults. Empty for a user with neither.
std::string defaults_path();

Result<DefaultsFile> parse_defaults(std::string_view text, std::string path);
// A file that does not exist has no lines.
Result<DefaultsFile> read_defaults();

// A line that reads back as this name and value.
Result<DefaultsLine> make_defaults_line(std::string cluster, std::string name, std::string value);

}  // namespace rota::client
