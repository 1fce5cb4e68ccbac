// StepHost: a supervisor's side of its job's steps. On the job's first node it also numbers the
// steps and places them.
//
// Invariants:
//  - A step starts at most once: its id is remembered after its session is gone.
//  - A session outlives its tunnels. It ends, and its tasks are killed, when its client is known
//    to be gone or has been away for kStepPatience.
//  - Callbacks only mark things as finished; watch() removes them.
#pragma once

#include <list>
#include <map>
#include <memory>

#include "launch/device_variables.h"
#include "launch/resumable_stream.h"
#include "launch/step_tasks.h"
#include "wire/frame_socket.h"

namespace rota::launch {

class StepHost {
 public:
  StepHost(const JobSite& site, Containment& containment);

  // A tunnel whose user has been admitted.
  void add_client(wire::FrameSocket socket);
  // Call this before each wait.
  void watch(os::PollSet& events);
  void on_script_started(pid_t process) { script_ = process; }
  void on_exit(pid_t process, ExitStatus exit, const Usage& usage);
  void signal_tasks(int signal);
  // Tells the clients why, and starts no more steps. `reason`, if any, is for those turned away.
  void on_job_ending(EndCause cause, std::string reason);
  // For the stderr of every running step.
  void remark(const std::string& text);

  // Every step has ended and its client has had all of its news.
  bool delivered() const;
  // The client that made this interactive job has gone, or never came.
  bool abandoned() const;
  // This node's parts of the steps' records, in no order.
  std::vector<StepRecord> records() const;

 private:
  struct Session {
    ResumableStream stream;
    std::unique_ptr<StepTasks> tasks;  // From Start.
    std::optional<os::Instant> away_since;
    bool gone = false;
  };
  struct Client {
    wire::FrameSocket socket;
    std::optional<StepId> step;
    std::optional<StepRequest> waiting;
    std::optional<StepLayout> held;
    bool closed = false;
    std::vector<Mebibytes> held_memory;  // With `held`, for each node.
  };

  void receive(Client& client);
  void handle(Client& client, const StepFrame& frame);
  void attach(Client& client, StepId step);
  Result<void> obey(Session& session, std::string_view message);
  Result<void> check(const Start& order) const;
  void answer_survey(Client& client, bool measure);
  void signal_step(Client& client, const SignalStep& order);
  void grant_waiting();
  void transmit(Client& client);
  void close(Client& client);
  void refuse(Client& client, const Error& error);
  void watch_sessions(os::PollSet& events);
  Session* session_of(const Client& client);
  Error ending_error() const;

  const JobSite& site_;
  Containment& containment_;
  DeviceDealer dealer_;
  std::list<Client> clients_;
  std::map<StepId, Session> sessions_;
  IndexSet past_steps_;
  std::vector<StepRecord> past_records_;
  pid_t script_ = 0;
  StepId next_step_;
  bool may_grant_ = false;  // A request has come, or CPUs have been given back.
  bool job_ending_ = false;
  std::string ending_reason_;
};

}  // namespace rota::launch
