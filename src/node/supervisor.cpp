#include "node/supervisor.h"

#include <malloc.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "launch/step_host.h"
#include "model/limits.h"
#include "model/overloaded.h"
#include "model/time_text.h"
#include "node/batch_script.h"
#include "node/process_tree.h"
#include "node/supervisor_door.h"
#include "os/files.h"
#include "os/unix_socket.h"

namespace rota::node {
namespace {

// How long the clients of a job that has ended get to fetch its last output.
constexpr Duration kDeliveryTime = std::chrono::seconds{2};
// Between sweeps of the whole family, while something withstands KILL.
constexpr Duration kSweepPause{200};

os::Instant from_now(Duration delay) {
  return os::Clock::now() + std::clamp<Duration>(delay, Duration::zero(), 2 * kMaxDuration);
}

class Supervisor {
 public:
  Supervisor(Assignment assignment, os::Descriptor listener, os::SignalReader& signals)
      : files_{std::move(assignment.record_path)},
        site_{std::move(assignment.launch), std::move(assignment.agent_socket), files_.nodes(),
              os::parent_path(files_.record)},
        signals_(signals),
        tree_(assignment.mark),
        steps_(site_, tree_),
        door_(std::move(listener), site_.launch,
              {[this](const ToSupervisor& order) { obey(order); },
               [this](wire::FrameSocket socket) { steps_.add_client(std::move(socket)); }}),
        deadline_(from_now(site_.launch.time_left)) {}

  RunOutcome run() {
    if (const Result<void> started = start(); !started) {
      return {.cause = EndCause::NoStart, .at = wall_clock(), .message = started.error().message};
    }
    os::PollSet events;
    while (true) {
      // First, so that a script that has ended by itself is not taken for a stopped one.
      events.watch(signals_.descriptor(), POLLIN, [this] { read_signals(); });
      advance();
      door_.watch(events);
      steps_.watch(events);
      if (phase_ == Phase::Delivering && (steps_.delivered() || passed(deadline_))) break;
      events.at(next_wake(), [] {});
      events.wait();
    }
    outcome_.usage = tree_.usage();
    return outcome_;
  }

  bool watched() { return door_.watched(); }

 private:
  // Each ends at `deadline_` at the latest, but for Killing, which then sweeps and goes on.
  enum class Phase : std::uint8_t { Running, Grace, Killing, Delivering };
  using Remaining = ProcessTree::Remaining;

  static bool passed(os::Instant when) { return os::Clock::now() >= when; }
  const JobSpec& spec() const { return *site_.job().spec; }

  Result<void> start() {
    if (Result<void> written = write_node_file(site_); !written) return written;
    if (site_.launch.node_index != 0 || spec().interactive) return {};
    Result<launch::StartedTask> script = start_script(site_, files_, tree_);
    if (!script) return pass_on(script);
    script_ = std::move(*script);
    return {};
  }

  // A warning for before the start would kill a script that has yet to set its trap.
  std::optional<os::Instant> warning_time() const {
    const std::optional<WarningSignal>& warning = spec().warning_signal;
    if (!warning || warned_ || phase_ != Phase::Running) return std::nullopt;
    return std::max(deadline_ - warning->before_limit, began_ + Duration{500});
  }

  os::Instant next_wake() const {
    if (must_reap_) return os::Clock::now();
    return std::min(deadline_, warning_time().value_or(deadline_));
  }

  void read_signals() {
    while (const auto received = signals_.next()) {
      if (received->signal == SIGCHLD) must_reap_ = true;
      if (received->signal == SIGTERM || received->signal == SIGINT) {
        stop_wanted_ = true;
        ::shutdown(kLineDescriptor, SHUT_RDWR);  // This run is the last.
      }
    }
  }

  void obey(const ToSupervisor& order) {
    std::visit(Overloaded{[this](const wire::Stop&) { stop_wanted_ = true; },
                          [this](const wire::Signal& sent) { signal(sent.signal, sent.scope); },
                          [this](const wire::SetLimit& limit) { set_limit(limit.time_left); },
                          [](const auto&) {}},
               order);
  }

  void set_limit(Duration time_left) {
    if (phase_ != Phase::Running) return;
    const os::Instant earlier = std::exchange(deadline_, from_now(time_left));
    // The same limit comes again after every reconnection; only a longer one earns a new warning.
    const std::optional<WarningSignal>& warning = spec().warning_signal;
    if (warning && deadline_ > earlier + Duration{500} && time_left > warning->before_limit) {
      warned_ = false;
    }
  }

  void signal(int number, SignalScope scope) {
    if (scope == SignalScope::Everything) ProcessTree::signal_all(number);
    if (scope == SignalScope::Steps) steps_.signal_tasks(number);
    if (scope == SignalScope::Script && script_) ::kill(script_->process, number);
  }

  void on_exit(pid_t process, ExitStatus exit) {
    if (!script_ || script_->process != process) return steps_.on_exit(process, exit);
    outcome_.exit = exit;
    const std::optional<Error> failure = script_->start_failure();
    script_.reset();
    if (phase_ != Phase::Running) return;
    if (failure) outcome_.message = failure->message;
    begin_ending(failure ? EndCause::NoStart : EndCause::Exited);
    enter(Phase::Killing, kSweepPause);
  }

  void enter(Phase phase, Duration longest) {
    phase_ = phase;
    deadline_ = from_now(longest);
  }

  void begin_ending(EndCause cause) {
    outcome_.cause = cause;
    steps_.on_job_ending(cause);
  }

  // The grace is for every process: a shell dies of TERM at once, and its children may not.
  void stop(EndCause cause) {
    begin_ending(cause);
    enter(Phase::Grace, site_.launch.kill_grace);
    if (reap() == Remaining::None) return;
    if (cause == EndCause::TimeLimit && script_) {
      note_in_error_file(
          site_, tree_,
          compose("job {} reached its time limit on {} at {}", job_label(site_.job()),
                  site_.node_name(),
                  format_rfc3339(std::chrono::floor<std::chrono::seconds>(wall_clock()))));
    }
    tree_.terminate_all();
  }

  Remaining reap() {
    const Remaining remaining =
        tree_.reap([this](pid_t process, ExitStatus exit) { on_exit(process, exit); });
    must_reap_ = remaining == Remaining::MoreToReap;
    return remaining;
  }

  void advance_running() {
    const std::optional<WarningSignal>& warning = spec().warning_signal;
    if (const std::optional<os::Instant> when = warning_time(); warning && when && passed(*when)) {
      warned_ = true;
      signal(warning->signal, warning->scope);
    }
    if (stop_wanted_) {
      stop(EndCause::Stopped);
    } else if (steps_.abandoned()) {
      stop(EndCause::Abandoned);
    } else if (passed(deadline_)) {
      stop(EndCause::TimeLimit);
    }
  }

  void advance() {
    if (phase_ == Phase::Running && must_reap_) reap();
    if (phase_ == Phase::Running) advance_running();
    if (phase_ == Phase::Running || phase_ == Phase::Delivering) return;
    const bool some_ended = must_reap_;
    if (reap() == Remaining::None) {
      outcome_.at = wall_clock();
      enter(Phase::Delivering, kDeliveryTime);
    } else if (passed(deadline_)) {
      ProcessTree::signal_all(SIGKILL);
      enter(Phase::Killing, kSweepPause);
    } else if (phase_ == Phase::Killing) {
      ProcessTree::kill_children();
    } else if (some_ended) {
      tree_.terminate_orphans();
    }
  }

  RunFiles files_;
  launch::JobSite site_;
  os::SignalReader& signals_;
  ProcessTree tree_;
  launch::StepHost steps_;
  SupervisorDoor door_;
  std::optional<launch::StartedTask> script_;
  os::Instant began_ = os::Clock::now();
  Phase phase_ = Phase::Running;
  os::Instant deadline_;
  bool must_reap_ = false;
  bool stop_wanted_ = false;
  bool warned_ = false;
  RunOutcome outcome_;
};

Result<Assignment> read_assignment(os::Descriptor file) {
  const Result<std::string> bytes = os::read_all(file.get());
  if (!bytes) return pass_on(bytes);
  return decode_assignment(*bytes);
}

Result<void> supervise_run(std::vector<os::Descriptor> parcel, os::SignalReader& signals) {
  if (parcel.size() != kParcelSize) return fail("the agent is of another release");
  Result<Assignment> assignment = read_assignment(std::move(parcel[kAssignmentFile]));
  if (!assignment) return pass_on(assignment);
  const int record_file = parcel[kRecordFile].get();
  const std::string spool = os::parent_path(assignment->record_path);

  RunRecord record{.mark = assignment->mark, .started = true};
  if (Result<void> marked = write_record(record_file, record); !marked) return marked;
  Supervisor supervisor{std::move(*assignment), std::move(parcel[kListener]), signals};
  record.outcome = supervisor.run();
  if (Result<void> kept = write_record(record_file, record); !kept) return kept;
  // An agent syncs the outcome itself, and only if the controller is slow to take it.
  if (supervisor.watched()) return {};
  ::fsync(record_file);
  return os::sync_path(spool);
}

}  // namespace

Result<void> supervise() {
  // Blocked and never ignored, so that a child only has to clear its mask.
  Result<os::SignalReader> signals =
      os::SignalReader::open({SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGPIPE, SIGXFSZ});
  if (!signals) return pass_on(signals);
  if (::chdir("/") != 0) return fail_errno("cannot enter /");
  while (true) {
    std::vector<os::Descriptor> parcel = os::receive_descriptors(kLineDescriptor);
    if (parcel.empty()) return {};
    if (Result<void> done = supervise_run(std::move(parcel), *signals); !done) return done;
    ::malloc_trim(0);  // What this run's steps needed would count in the next one's peak memory.
  }
}

}  // namespace rota::node
