#include "cli/run_step.h"

#include <malloc.h>

#include <algorithm>
#include <csignal>

#include "cli/inspect/inspector.h"
#include "cli/inspect/wrapped_command.h"
#include "cli/output.h"
#include "cli/run_mpi.h"
#include "cli/run_streams.h"
#include "cli/session/console.h"
#include "client/core_threads.h"
#include "launch/step_client.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::cli {
namespace {

// Failures that come this close together are told together.
constexpr Duration kGatherTime{100};
// LAM's ranks fail as soon as a peer has, and may be heard of first. The cause gets so long to
// follow.
constexpr Duration kCauseTime = std::chrono::seconds{1};
// How long the nodes' last news and the controller's verdict may trail each other.
constexpr Duration kVerdictTime = std::chrono::seconds{3};
// From TERM to KILL, at a step's own time limit.
constexpr Duration kStepGrace = std::chrono::seconds{10};

launch::StepClient::Setup client_setup(const StepWork& work, const RunOptions& options,
                                       const StepInput& input, const Payload& context) {
  const launch::StepLayout& layout = work.granted.layout;
  launch::StepClient::Setup setup{.agent_socket = work.agent_socket,
                                  .run = work.granted.job.run(),
                                  .node_names = work.granted.node_names,
                                  .start = {.layout = layout,
                                            .context = context,
                                            .directory = work.spec.directory,
                                            .has_input = input.descriptor >= 0,
                                            .input_rank = input.rank,
                                            .whole_lines = !options.unbuffered,
                                            .mpi = choose_offer(work, options),
                                            .binding = options.binding,
                                            .reports = options.inspect.any()},
                                  .input = input.descriptor};
  setup.start.tasks_share_gpus = work.gpus_per_node != 0;
  setup.start.gpus_per_task = std::max(work.spec.shape.gpus_per_task, work.gpus_per_node);
  setup.start.binding.one_thread_per_core =
      !options.session.login && client::step_leaves_threads_idle(work.spec, *work.granted.job.spec);
  setup.start.variables = work.variables;
  setup.start.name = work.spec.name;
  setup.start.login = options.session.login;
  work.console->begin(setup.start);
  return setup;
}

class Foreground {
 public:
  Foreground(const StepWork& work, const RunOptions& options, const RunWording& wording,
             const StepInput& input, const Payload& context, launch::OutputWriter& output)
      : work_(work),
        options_(options),
        wording_(wording),
        output_(output),
        inspector_(options.inspect, work.granted, output,
                   [this](int signal) { step_.signal(signal); }),
        step_(
            client_setup(work, options, input, context), output,
            {.on_task_ended = [this](const std::string& node,
                                     const launch::TaskEnded& task) { on_task_ended(node, task); },
             .on_remark = [this](const std::string& text) { output_.remark(wording_.note(text)); },
             .on_failure = [this](const Error& error) { on_failure(error); },
             .on_job_ending = [this](EndCause cause) { job_ending_ = cause; },
             .on_mpi_note = [this](std::size_t node,
                                   const launch::MpiNote& note) { on_mpi_note(node, note); },
             .on_forwarded = [this](std::size_t node,
                                    launch::Forwarded& part) { on_forwarded(node, part); },
             .on_report = [this](const launch::Output& report) { inspector_.on_report(report); }}),
        mpi_(work, options,
             {.send = [this](std::size_t node,
                             const launch::MpiNote& note) { step_.send(node, note); },
              .warn =
                  [this](const std::string& text) {
                    output_.remark(wording_.note("warning: " + text));
                  },
              .fail = [this](const std::string& reason,
                             int status) { on_mpi_failure(reason, status); }}) {
    if (work.allocation == nullptr && work.spec.limit) limit_ = os::Clock::now() + *work.spec.limit;
  }

  ExitStatus run(os::SignalReader& signals) {
    os::PollSet events;
    while (!abandon_) {
      const bool over = is_over();
      if (over && !std::exchange(concluded_, true)) conclude();
      inspector_.watch(events);
      output_.watch(events);
      work_.console->watch(events, step_);
      step_.watch(events);
      if (const std::optional<Error>& failure = output_.failure())
        return on_output_failure(*failure);
      if (over && output_.empty()) break;
      if (work_.allocation != nullptr) work_.allocation->watch(events);
      events.watch(signals.descriptor(), POLLIN, [this, &signals] {
        while (const auto received = signals.next()) on_signal(*received);
      });
      if (!over) watch_timers(events);
      events.wait();
    }
    return abandon_.value_or(worst_);
  }

  // Whether the job is being ended by something else, so that this command must not finish it.
  bool job_is_ending() const { return job_ending_ || job_state(); }
  // Whether to leave without a word to the controller, which may never answer.
  bool cut_off() const { return cut_off_; }

 private:
  std::optional<JobState> job_state() const {
    return work_.allocation != nullptr ? work_.allocation->end_state() : std::nullopt;
  }

  // An interactive job that is cut short ends twice, at the nodes and at the controller, and only
  // the controller knows why. Either may stay silent.
  bool is_over() {
    const bool cut_short = work_.allocation != nullptr && (job_ending_ || lost_);
    if (step_.ended() && (!cut_short || cut_off_ || job_state())) return true;
    if (!give_up_at_ && (step_.ended() || job_state()))
      give_up_at_ = os::Clock::now() + kVerdictTime;
    return give_up_at_ && os::Clock::now() >= *give_up_at_;
  }

  void watch_timers(os::PollSet& events) {
    if (give_up_at_) events.at(*give_up_at_, [] {});
    if (!failures_.empty()) events.at(first_failure_ + kGatherTime, [this] { tell_failures(); });
    if (limit_) events.at(*limit_, [this] { on_limit(); });
    if (stragglers_at_) events.at(*stragglers_at_, [this] { kill_stragglers(); });
    if (kill_at_ && !killing_) events.at(*kill_at_, [this] { kill_tasks(); });
  }

  void on_forwarded(std::size_t node, const launch::Forwarded& part) {
    const std::string refusal = work_.console->take(node, part, step_);
    if (!refusal.empty()) output_.remark(wording_.note(refusal));
  }

  void on_limit() {
    limit_.reset();
    if (std::exchange(timed_out_, true)) return step_.signal(SIGKILL);
    output_.remark(wording_.error("the step reached its time limit"));
    step_.signal(SIGTERM);
    limit_ = os::Clock::now() + kStepGrace;
  }

  void kill_stragglers() {
    stragglers_at_.reset();
    if (step_.ended()) return;
    output_.remark(wording_.note(
        compose("First task exited {} ago", format_duration(*options_.straggler_time))));
    step_.signal(SIGKILL);
  }

  void on_signal(const os::SignalReader::Received& received) {
    const int signal = received.signal;
    if (signal == SIGPIPE || received.value == launch::kFromSupervisor) return;
    if (std::ranges::count(options_.ignored_signals, signal) > 0) return;
    if (signal == SIGQUIT && options_.inspect.debug) return inspector_.request_traces();
    // No key sends these any more, and an interactive shell would ignore them.
    if (work_.console->has_terminal() && signal != SIGUSR1 && signal != SIGUSR2) {
      abandon_ = ExitStatus{.signal = signal};
      return;
    }
    const os::Instant now = os::Clock::now();
    const bool repeats = last_interrupt_ && now < *last_interrupt_ + std::chrono::seconds{1};
    const bool insists = signal == SIGINT && (repeats || options_.quit_on_interrupt);
    if (signal == SIGINT) last_interrupt_ = now;
    const bool stops = signal == SIGINT || signal == SIGTERM;
    if (stops && std::exchange(told_to_stop_, true) && step_.awaits_node()) cut_off_ = true;
    // With the tasks gone, only a reader that does not read is keeping this command.
    if (insists || (stops && cut_off_) ||
        (step_.ended() && signal != SIGUSR1 && signal != SIGUSR2)) {
      abandon_ = ExitStatus{.signal = signal};
    }
    step_.signal(signal);
  }

  void kill_tasks() {
    if (!std::exchange(killing_, true)) step_.signal(SIGKILL);
  }

  // Ranks that were told to stop may be saving their state, and end in any order.
  bool is_stopping() const { return told_to_stop_ || timed_out_ || job_ending_; }

  void kill_after_failure() {
    // The other tasks would wait for their daemons for ever. LAM's may be saving their state.
    const launch::ProgramKind kind = work_.program.kind;
    if (kind == launch::ProgramKind::Lam && !is_stopping()) {
      if (!kill_at_) kill_at_ = os::Clock::now() + kCauseTime;
      return;
    }
    if (runs_under_daemons(kind) && kind != launch::ProgramKind::Lam) kill_tasks();
    if (options_.kill_on_failure.value_or(mpi_.is_parallel() && !is_stopping())) kill_tasks();
  }

  void on_mpi_note(std::size_t node, const launch::MpiNote& note) {
    mpi_.hub().on_note(node, note);
    if (worst_ != ExitStatus{}) kill_after_failure();  // It may only now be known to be MPI.
  }

  void on_mpi_failure(const std::string& reason, int status) {
    if (killing_ || job_ending_) return;
    tell_failures();
    output_.remark(wording_.error(reason));
    if (worst_ == ExitStatus{}) worst_.code = status;
    status_settled_ = true;
    kill_tasks();
  }

  void on_task_ended(const std::string& node, const launch::TaskEnded& task) {
    inspector_.on_task_ended(task.rank);
    if (!std::exchange(task_has_ended_, true) && options_.straggler_time)
      stragglers_at_ = os::Clock::now() + *options_.straggler_time;
    ExitStatus exit = task.exit;
    if (task.start_failure) exit = {.code = wording_.start_failure_code(*task.start_failure)};
    if (exit == ExitStatus{} && !is_stopping()) mpi_.hub().on_task_succeeded(task.rank);
    if (mpi_.has_aborted(task.rank) && killing_) return;
    // The status belongs to the failure that caused the killing.
    if (exit == ExitStatus{} || (killing_ && exit.signal == SIGKILL)) return;
    if (!status_settled_ && exit.shell_status() > worst_.shell_status()) worst_ = exit;
    kill_after_failure();
    if (killing_ && mpi_.is_parallel()) status_settled_ = true;
    const std::string library = step_.missing_library(task.rank);

    if (failures_.empty()) first_failure_ = os::Clock::now();
    auto alike = std::find_if(failures_.begin(), failures_.end(), [&](const TaskFailure& other) {
      return other.node == node && other.exit == exit && other.missing_library == library &&
             other.start_failure.has_value() == task.start_failure.has_value();
    });
    if (alike == failures_.end())
      alike = failures_.insert(alike, {node, {}, exit, task.start_failure, library});
    alike->ranks.insert(task.rank);
  }

  void on_failure(const Error& error) {
    if (!launch::check_cluster_is_up(work_.agent_socket)) cut_off_ = true;
    if (job_ending_ || std::exchange(lost_, true)) return;
    output_.remark(wording_.error(error.message));
    kill_tasks();
  }

  ExitStatus on_output_failure(const Error& failure) const {
    if (output_.reader_left()) return {.signal = SIGPIPE};
    remark(wording_.error(failure.message));
    return {.code = kFailure};
  }

  void tell_failures() {
    std::sort(failures_.begin(), failures_.end(),
              [](const TaskFailure& first, const TaskFailure& second) {
                return first.ranks.front() < second.ranks.front();
              });
    for (const TaskFailure& failure : std::exchange(failures_, {})) {
      for (const std::string& line : wording_.failed(failure)) output_.remark(line);
      if (failure.missing_library.empty()) continue;
      output_.remark(wording_.error(
          compose("{} lacks the shared library {}; install it there, or put a copy in a shared "
                  "folder and name that in LD_LIBRARY_PATH",
                  failure.node, printable(failure.missing_library))));
    }
  }

  void conclude() {
    inspector_.conclude();
    work_.console->end();
    tell_failures();
    if (job_is_ending()) {
      JobState guess = JobState::Completing;
      if (job_ending_ == EndCause::TimeLimit) guess = JobState::Timeout;
      if (job_ending_ == EndCause::OutOfMemory) guess = JobState::OutOfMemory;
      const std::string detail = work_.allocation != nullptr ? work_.allocation->end_note() : "";
      output_.remark(
          wording_.ended_by_force(work_.granted.job.id, job_state().value_or(guess), detail));
    }
    if (worst_ == ExitStatus{} && (job_is_ending() || lost_ || timed_out_)) worst_.code = kFailure;
    if (worst_ == ExitStatus{}) mpi_.conclude();
  }

  const StepWork& work_;
  const RunOptions& options_;
  const RunWording& wording_;
  launch::OutputWriter& output_;
  Inspector inspector_;
  launch::StepClient step_;
  MpiWatch mpi_;
  ExitStatus worst_;
  std::vector<TaskFailure> failures_;  // Not told yet.
  os::Instant first_failure_;
  std::optional<EndCause> job_ending_;
  std::optional<os::Instant> give_up_at_;
  std::optional<os::Instant> limit_;
  std::optional<os::Instant> kill_at_;
  std::optional<os::Instant> stragglers_at_;
  std::optional<os::Instant> last_interrupt_;
  std::optional<ExitStatus> abandon_;  // Leave at once; the supervisors then kill the tasks.
  bool task_has_ended_ = false;
  bool timed_out_ = false;
  bool killing_ = false;
  bool status_settled_ = false;  // By the first failure among ranks; the rest follow from it.
  bool lost_ = false;
  bool told_to_stop_ = false;
  bool cut_off_ = false;
  bool concluded_ = false;
};

// Output passes through buffers that are freed at once. Handing each back to the kernel and
// faulting it in again would cost more than the copying does.
void keep_freed_memory() {
  constexpr int kKept = 16 << 20;
  ::mallopt(M_TRIM_THRESHOLD, kKept);
  ::mallopt(M_MMAP_THRESHOLD, kKept);
}

int finish(const StepWork& work, const RunWording& wording, os::SignalReader& signals,
           ExitStatus exit) {
  if (work.allocation == nullptr) return exit.shell_status();
  signals.let_through(SIGINT);  // The controller may be away for a while.
  signals.let_through(SIGTERM);
  if (const Result<void> finished = work.allocation->finish(exit); !finished) {
    remark(wording.note("the job's exit status was not recorded: " + finished.error().message));
  }
  return exit.shell_status();
}

}  // namespace

Result<os::SignalReader> catch_step_signals() {
  std::vector<int> signals = {SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGPIPE};
  struct sigaction hangup {};
  ::sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) signals.push_back(SIGHUP);  // nohup keeps its meaning.
  return os::SignalReader::open(signals);
}

int run_step(StepWork& work, const RunOptions& options, const RunWording& wording,
             os::SignalReader& signals) {
  keep_freed_memory();
  const Result<void> settled = options.on_granted ? options.on_granted(work) : Result<void>{};
  launch::OutputWriter output{work.granted.layout.task_count(), options.label};
  const Result<Payload> context =
      settled ? wrapped_context(work, options.inspect) : pass_on(settled);
  const Result<StepInput> input = context ? open_step_input(work) : pass_on(context);
  const Result<void> opened = input ? open_step_output(work, output) : pass_on(input);
  if (!opened) {
    remark(wording.error(opened.error().message));
    return finish(work, wording, signals, {.code = wording.failure_status()});
  }
  // Its tunnels stay open until the job is finished, or the job would count as abandoned.
  Foreground foreground{work, options, wording, *input, *context, output};
  const ExitStatus exit = foreground.run(signals);
  work.console->end();
  if (foreground.job_is_ending() || foreground.cut_off()) return exit.shell_status();
  return finish(work, wording, signals, exit);
}

}  // namespace rota::cli
