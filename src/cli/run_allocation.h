// Allocation: the interactive job of salloc, or of a `rota run` that is not inside one.
//
// From the submission to the end, a wait that cancels the job on hang-up stays open at the
// controller. So the job does not outlive this process, however that dies. Only with
// RunOptions::job_outlives does that wait end when the job starts.
#pragma once

#include <optional>

#include "cli/run_options.h"
#include "cli/run_wording.h"
#include "client/connection.h"
#include "os/poll_set.h"

namespace rota::cli {

class Allocation {
 public:
  Allocation(client::Connection calls, client::Connection waits, wire::Accepted accepted,
             bool outlives = false);
  static Result<Allocation> request(client::Connection calls, const JobSpec& spec,
                                    const RunOptions& options);

  // Returns the job once it runs. Its error is the status to exit with; the job is cancelled.
  tl::expected<JobView, int> await_start(const RunOptions& options, const RunWording& wording,
                                         os::SignalReader& signals);
  // Call this before each wait.
  void watch(os::PollSet& events);
  // Set once the job has ended.
  std::optional<JobState> end_state() const;
  // What its record says of that end. May be empty.
  std::string end_note() const;
  Result<void> finish(ExitStatus exit);
  void cancel();

 private:
  // Until the job no longer waits, the caller's patience ends, or a signal comes, which it returns.
  int wait_in_queue(const RunOptions& options, const RunWording& wording,
                    os::SignalReader& signals);
  void tell_of_wait(const RunWording& wording);
  void await(wire::Milestone milestone);
  void continue_waiting();

  client::Connection calls_;
  client::Connection waits_;  // Apart, because any other call would hang the wait up.
  wire::Accepted accepted_;
  JobView view_;
  std::optional<wire::Milestone> awaited_;
  std::optional<Error> failure_;
  bool outlives_;
  bool told_of_wait_ = false;
};

}  // namespace rota::cli
