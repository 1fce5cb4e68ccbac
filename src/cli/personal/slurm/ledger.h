// Ledger: the Slurm jobs of `rota up --slurm`, and what to ask of Slurm next. It runs no command.
//
// Slurm is shared, so every kind of call is rationed: requests are spaced and back off after a
// failure, and the queue is read ever more seldom while nothing changes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/personal/slurm/reports.h"
#include "os/poll_set.h"

namespace rota::cli::personal::slurm {

// When to read Slurm's queue again: a second after a change, and then at twice the distance.
class Pace {
 public:
  bool due(os::Instant now) const { return now >= next_; }
  void looked(os::Instant now);
  void hurry(os::Instant now);

 private:
  os::Instant next_;
  Duration pause_ = std::chrono::seconds{1};
};

struct Moves {
  std::vector<std::string> give_back;  // Allocations that run.
  std::vector<std::string> withdraw;   // Requests, unless they have been granted meanwhile.
  bool request = false;
};

class Ledger {
 public:
  Ledger(std::uint32_t most, Duration idle_time) : most_(most), idle_time_(idle_time) {}

  Pace pace;

  void on_queue(const std::vector<QueueEntry>& entries, os::Instant now);
  void on_requested(const Result<std::string>& id, os::Instant now);
  AllocationSurvey survey() const;
  Moves decide(const AllocationNeeds& needs, os::Instant now);
  // What has happened since the last call, for the log.
  std::vector<std::string> take_news() { return std::exchange(news_, {}); }

 private:
  struct Job {
    QueueEntry entry;
    AllocationUse use;
    std::optional<os::Instant> running_since;
    std::optional<os::Instant> cancelled_at;  // When that was last tried.
    bool given_back = false;
    bool unwanted = false;  // This side ended it.
    bool failed = false;    // It was counted as a failure.

    bool is_open() const { return entry.phase < Phase::Closing && !given_back; }
    // Its nodes have yet to take work.
    bool is_coming() const;
  };

  void on_end(Job& job, os::Instant now);
  void on_failure(const std::string& cause, os::Instant now);
  void tell_failure(const std::string& cause);
  void note_uses(const AllocationNeeds& needs, os::Instant now);
  void give_back(Job& job, bool work_waits, os::Instant now);
  static bool may_cancel(Job& job, os::Instant now);
  void withdraw_surplus(std::uint32_t surplus, os::Instant now, Moves& moves);
  std::string outlook() const;

  std::uint32_t most_;
  Duration idle_time_;
  std::map<std::string, Job> jobs_;
  std::vector<std::string> news_;
  std::string last_failure_;
  int failures_ = 0;  // In a row.
  os::Instant next_request_;
  std::optional<os::Instant> surplus_since_;
};

}  // namespace rota::cli::personal::slurm
