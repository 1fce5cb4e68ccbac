// StepTasks: the tasks of one step on one node, from their start until StepEnded.
//
// A task's output is reported before its end. When the last task has ended, what the tasks left
// running gets a moment to finish writing and is then killed. Not so after a login: that ends when
// its output does, and what it leaves lives as long as the job.
#pragma once

#include <deque>
#include <functional>

#include "launch/cpu_binding.h"
#include "launch/device_variables.h"
#include "launch/input_fanout.h"
#include "launch/line_buffer.h"
#include "launch/mpi/door.h"
#include "launch/session/task_session.h"
#include "launch/task_start.h"

namespace rota::launch {

class StepTasks {
 public:
  using Report = std::function<void(const News&)>;

  StepTasks(const JobSite& site, Containment& containment, Report report);
  StepTasks(const StepTasks&) = delete;
  StepTasks& operator=(const StepTasks&) = delete;

  // `others` are the job's tasks here that are bound to CPUs.
  void start(const Start& order, const std::vector<BoundTask>& others, DeviceDealer& dealer);
  void deliver(const MpiNote& note);
  void add_input(std::string_view bytes) { input_.add_input(bytes); }
  void signal(int signal);
  // Whether `order` was for the step's terminal or display.
  bool obey_session(const Order& order) { return session_.obey(order); }
  // Kills the tasks. A login only loses its streams, as it would with rsh.
  void on_client_gone();
  // From now on the supervisor says when the tasks' children must die.
  void on_job_ending();
  // Whether `process` was one of these tasks.
  bool on_exit(pid_t process, ExitStatus exit, const Usage& usage);
  // As signal(), for somebody other than the step's client.
  void interrupt(int signal);

  // Call this before each wait. While `congested`, output stays in the pipes, so the tasks wait.
  void watch(os::PollSet& events, bool congested);
  bool ended() const { return ended_; }
  void list_bound(std::vector<BoundTask>& bound) const;
  const StepRecord& record() const { return record_; }
  void sample(std::vector<TaskSample>& samples) const;

 private:
  struct Source {
    std::uint32_t rank = 0;
    OutputKind kind{};
    os::Descriptor pipe;
    LineBuffer lines;
    os::Instant last_read;
  };
  struct Task {
    std::uint32_t rank = 0;
    StartedTask started;
    BoundTask bound;
    DeviceDealer::Hand devices;
  };

  Result<os::Descriptor> add_source(std::uint32_t rank, OutputKind kind);
  Result<std::vector<BoundTask>> choose_cpus(const Start& order,
                                             const std::vector<BoundTask>& others) const;
  Result<StartedTask> start_one(const Start& order, const Task& task, Environment variables);
  Result<StartedTask> start_with(const Start& order, const Task& task, StandardDescriptors streams,
                                 Environment variables);
  std::size_t read(Source& source);
  void drain(Source& source);
  void emit(const Source& source, std::string bytes);
  void watch_source(os::PollSet& events, Source& source);
  void end();

  const JobSite& site_;
  Containment& containment_;
  Report report_;
  InputFanout input_;
  TaskSession session_{report_};
  std::optional<mpi::Door> mpi_;                // While a task runs that was offered a protocol.
  std::optional<InputDemand> reported_demand_;  // Empty if the step has no input.
  std::vector<Task> running_;
  std::vector<pid_t> groups_;  // Those that may still have members.
  std::deque<Source> sources_;
  StepRecord record_;
  bool whole_lines_ = true;
  bool login_ = false;
  Duration linger_;
  os::Instant last_exit_;
  bool job_ending_ = false;
  bool ended_ = false;
};

}  // namespace rota::launch
