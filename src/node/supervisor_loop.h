// SupervisorLoop: the waiting that a supervisor does. Whichever stage a run is in, it takes orders,
// serves steps and reaps; the stages themselves (node/supervisor.cpp) can then be read in order.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "launch/step_host.h"
#include "node/chore.h"
#include "node/fence.h"
#include "node/job_folder.h"
#include "node/supervisor_door.h"

namespace rota::node {

class SupervisorLoop {
 public:
  struct Parts {
    const launch::JobSite& site;
    Fence& fence;
    JobFolder& folder;
    os::SignalReader& signals;
    std::function<void()> on_out_of_memory;  // Once, before the victim's end is reported.
  };

  SupervisorLoop(Parts parts, SupervisorLinks& links);

  // Whether `done` came true before `deadline`.
  bool serve_until(os::Instant deadline, const std::function<bool()>& done);
  // The child whose end exit() tells.
  void follow(pid_t process);
  const std::optional<ExitStatus>& exit() const { return exit_; }
  // Runs a chore to its end, and kills what it leaves. Empty if it took too long.
  std::optional<ExitStatus> finish(Chore& chore, Duration timeout);

  // Starts the time limit, and lets steps and signals in.
  void begin_job();
  // Returns when the followed process has ended, or the job must.
  EndCause await_end();
  // Tells the steps' clients, and turns later ones away. `remark` may be empty.
  void announce_end(EndCause cause, const std::string& remark);
  // TERM for every process, and the grace for as long as one lives.
  void give_grace();
  // Returns only when no process is left.
  void kill_all();
  // Gives the clients a moment to fetch the last output.
  void deliver();

  void check_memory();
  bool out_of_memory() const { return out_of_memory_; }
  bool checkpointed() const { return checkpointed_; }
  // Why the limit was brought forward. Empty if it was not.
  const std::string& cut_reason() const { return cut_reason_; }
  bool stop_wanted() const { return stop_wanted_; }
  // Whether the supervisor itself got TERM or INT.
  bool terminated() const { return terminated_; }
  launch::StepHost& steps() { return steps_; }

 private:
  enum class Stage : std::uint8_t { Preparing, Running, Ending };

  void read_signals();
  void obey(const ToSupervisor& order);
  void set_limit(Duration time_left);
  void signal(int number, SignalScope scope);
  void add_client(wire::FrameSocket socket);
  void enter(Stage stage);
  std::optional<os::Instant> warning_time() const;
  std::optional<os::Instant> checkpoint_time() const;
  void send_due_signals();
  void await_savers();
  ProcessTree::Remaining reap();

  Parts parts_;
  launch::StepHost steps_;
  SupervisorDoor door_;
  Stage stage_ = Stage::Preparing;
  std::vector<wire::FrameSocket> early_clients_;
  std::vector<wire::Signal> early_signals_;
  Chore* chore_ = nullptr;
  pid_t followed_ = 0;
  std::optional<ExitStatus> exit_;
  os::Instant began_ = os::Clock::now();  // The run, and after begin_job() the job itself.
  Duration preparation_{};                // It does not count against the limit.
  os::Instant limit_;
  std::uint64_t reaped_ = 0;
  bool must_reap_ = false;
  bool stop_wanted_ = false;
  bool terminated_ = false;
  bool warned_ = false;
  bool checkpoint_wanted_ = false;
  bool checkpointed_ = false;
  std::string cut_reason_;
  bool out_of_memory_ = false;
};

os::Instant from_now(Duration delay);

}  // namespace rota::node
