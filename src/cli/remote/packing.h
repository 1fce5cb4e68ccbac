// What a command takes along from this machine: files, variables and the time zone.
//
// The files that the command itself reads are this machine's, and travel. The paths that the job
// uses are the cluster's.
#pragma once

#include "cli/remote/messages.h"

namespace rota::cli::remote {

struct Packed {
  Begin begin;              // Without what concerns the streams.
  bool runs_tasks = false;  // It takes signals and input for them.
  bool wants_keyboard = false;
  std::vector<std::string> remarks;
};

// A command line with a mistake is sent as it is, for the command to answer in its own words.
Result<Packed> pack_command(const std::string& name, bool link, std::vector<std::string> arguments);

}  // namespace rota::cli::remote
