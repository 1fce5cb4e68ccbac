// Door: a supervisor's part in starting an MPI program, for one step.
//
// It opens the sockets on which tasks would call, and starts rota-mpi, as the job's owner, only
// when one does. So a script that runs no MPI program costs a few sockets, and root reads no
// protocol. The service ends when its line closes.
#pragma once

#include <functional>
#include <optional>

#include "launch/mpi/notes.h"
#include "launch/task_start.h"
#include "os/poll_set.h"
#include "wire/frame_socket.h"

namespace rota::launch::mpi {

class Door {
 public:
  using Report = std::function<void(MpiNote)>;

  Door(const JobSite& site, Containment& containment, const Start& order, Report report);

  // For each local task in turn. Returns what the task inherits, which may be nothing.
  Result<os::Descriptor> admit(std::uint32_t rank, TaskPlan& plan);
  void deliver(const MpiNote& note);
  // Call this before each wait. While `congested`, the service waits.
  void watch(os::PollSet& events, bool congested);
  // Reports what the service has said so far.
  void receive();
  // Whether `process` was the service.
  bool on_exit(pid_t process, ExitStatus exit);

 private:
  Result<void> listen();
  void watch_callers(os::PollSet& events);
  void on_call();
  Result<void> start_service();
  void report_broken(const std::string& reason);

  const JobSite& site_;
  Containment& containment_;
  Report report_;
  Setup setup_;
  Payload context_;  // The service's.
  os::Descriptor listener_;
  Environment pmix_variables_;
  std::vector<os::Descriptor> sockets_;  // PMI's, by local rank, until the service has them.
  std::vector<bool> hung_up_;
  bool called_ = false;
  StartedTask service_;
  std::optional<wire::FrameSocket> line_;
  os::Descriptor last_words_;  // The service's stderr.
};

}  // namespace rota::launch::mpi
