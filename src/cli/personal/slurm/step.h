// Step: the srun that keeps one agent on each node of an allocation.
//
// Its input is the nodes' lifeline. They stop their jobs and clean up when it ends, which no signal
// to srun would let them do.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "cli/personal/slurm/order.h"

namespace rota::cli::personal::slurm {

// The ticket with the allocation and the grants of that job, which must be running.
Result<Ticket> ticket_for_job(Ticket ticket, const std::string& id);

class Step {
 public:
  static Result<Step> start(const Ticket& ticket);

  int descriptor() const { return output_.get(); }
  // Call when the descriptor is readable. Returns what srun and the nodes have printed.
  std::string listen();
  bool ended() const { return ended_; }
  // Why a node could not start, or else why the ended step failed.
  const std::optional<Error>& failure() const { return failure_; }
  // Returns once srun is gone.
  void stop();

 private:
  void hear(std::string_view line);

  pid_t process_ = 0;
  os::Descriptor input_;
  os::Descriptor output_;
  Duration kill_grace_{};
  std::string unfinished_line_;
  std::string first_complaint_;
  std::optional<Error> failure_;
  bool ended_ = false;
};

}  // namespace rota::cli::personal::slurm
