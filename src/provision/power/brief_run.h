// Runs ipmitool or a site's script to its end, with no shell and no input. Any thread may.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "os/spawn.h"

namespace rota::provision {

struct BriefRun {
  bool succeeded = false;
  std::string out;
  std::string err;
};

// Replaces the command's first three descriptors. It is killed, with its process group, after
// `limit` or on `stop` (both Unavailable), or once it has printed over 1 MiB.
Result<BriefRun> run_briefly(os::Command command, Duration limit, const std::stop_token& stop);

// What it printed. Fails, with its last complaint, unless it succeeds.
Result<std::string> run_site_script(const std::vector<std::string>& words, Duration limit,
                                    const std::stop_token& stop);

// Fit for an error. Empty if `text` has none.
std::string last_complaint(std::string_view text);

}  // namespace rota::provision
