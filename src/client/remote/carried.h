// What a command that was typed on another machine has brought along to the cluster.
//
// That machine decides by itself which of its files travel. Were the cluster to ask for them, a
// server could read any file there.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/job_spec.h"

namespace rota::client {

// Holds the number of a descriptor, from which the encoded Carried can be read.
inline constexpr const char* kCarriedVariable = "ROTA_CARRIED";

struct CarriedPath {
  std::string typed;  // One path or pattern of --stage-in.
  std::vector<StagedFile> files;
  ROTA_FIELDS(typed, files)
};

struct Carried {
  std::vector<StagedFile> files;  // The script and the options' files, by their names as typed.
  std::vector<CarriedPath> staged;
  std::vector<std::string> environment;  // What a job inherits, in place of the command's own.
  ROTA_FIELDS(files, staged, environment)
};

// Once, at the start. True if the command is another machine's.
Result<bool> receive_carried();
// Null for a command that was typed on this host.
const Carried* carried();

// Without the colon by which another machine names a file of the cluster's.
std::string without_cluster_mark(const std::string& path);
// Empty if `path` is this host's. It fails for one that should have come along.
Result<std::optional<std::string>> carried_file(const std::string& path);
// Null if `typed` is this host's.
const CarriedPath* carried_path(std::string_view typed);

}  // namespace rota::client
