// Daemon: one daemon of a personal cluster, with its log, its .pid file and its time to restart.
#pragma once

#include <optional>
#include <string>

#include "cli/personal/plan.h"
#include "model/job.h"
#include "os/poll_set.h"

namespace rota::cli::personal {

// How long a daemon waits after so many quick deaths in a row.
Duration restart_delay(int quick_deaths);

// For appending. A large log is first moved to PATH.old.
Result<os::Descriptor> open_log(const std::string& path);

class Daemon {
 public:
  Daemon(Folder folder, DaemonPlan plan) : folder_(std::move(folder)), plan_(std::move(plan)) {}

  const wire::Identity& identity() const { return plan_.identity; }
  pid_t process() const { return process_; }  // 0 while it is not running.
  std::optional<os::Instant> restart_at() const { return restart_at_; }
  int quick_deaths() const { return quick_deaths_; }

  // For its next start.
  void set_option(std::string_view option, std::string value);
  Result<void> start();
  // Sets the time to restart, and says how it ended, in its own words if it left any.
  std::string ended(ExitStatus status);

 private:
  void plan_restart();
  std::string last_words() const;

  Folder folder_;
  DaemonPlan plan_;
  pid_t process_ = 0;
  os::Instant started_;
  std::optional<os::Instant> restart_at_;
  int quick_deaths_ = 0;
};

}  // namespace rota::cli::personal
