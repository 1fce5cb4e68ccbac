#include "node/supervisor_loop.h"

#include <csignal>

#include "model/limits.h"
#include "model/overloaded.h"

namespace rota::node {
namespace {

using Remaining = ProcessTree::Remaining;

// How long the clients of a job that has ended get to fetch its last output.
constexpr Duration kDeliveryTime = std::chrono::seconds{2};
// Between sweeps of the whole job, while something withstands KILL.
constexpr Duration kSweepPause{200};
// Between looks at guests, whose end sends no signal.
constexpr Duration kGuestPause{20};

// A signal straight after the start would kill a script that has yet to set its trap.
constexpr Duration kTrapTime{500};

bool passed(os::Instant when) { return os::Clock::now() >= when; }

}  // namespace

os::Instant from_now(Duration delay) {
  return os::Clock::now() + std::clamp<Duration>(delay, Duration::zero(), 2 * kMaxDuration);
}

SupervisorLoop::SupervisorLoop(Parts parts, SupervisorLinks& links)
    : parts_(std::move(parts)),
      steps_(parts_.site, parts_.fence),
      door_(links, parts_.site.launch,
            {[this](const ToSupervisor& order) { obey(order); },
             [this](wire::FrameSocket socket) { add_client(std::move(socket)); }}),
      limit_(from_now(parts_.site.launch.time_left)) {
  const Job& job = parts_.site.job();
  checkpoint_wanted_ = job.spec->quantum || (job.cut && job.cut->checkpoint);
  door_.read_line();
}

bool SupervisorLoop::serve_until(os::Instant deadline, const std::function<bool()>& done) {
  for (bool waited = false;; waited = true) {
    // First, so that a script that has ended by itself is not taken for a stopped one.
    if (must_reap_) reap();
    if (parts_.fence.cgroup().alarmed()) check_memory();
    os::PollSet events;
    events.watch(parts_.signals.descriptor(), POLLIN, [this] { read_signals(); });
    door_.watch(events);
    if (stage_ != Stage::Preparing) steps_.watch(events);
    if (stage_ == Stage::Running) parts_.folder.watch(events);
    if (chore_ != nullptr) chore_->watch(events);
    if (!out_of_memory_) parts_.fence.cgroup().watch(events);
    if (done()) return true;
    if (waited && passed(deadline)) return false;
    events.at(must_reap_ ? os::Clock::now() : deadline, [] {});
    events.wait();
  }
}

void SupervisorLoop::read_signals() {
  while (const auto received = parts_.signals.next()) {
    if (received->signal == SIGCHLD) must_reap_ = true;
    if (received->signal == SIGTERM || received->signal == SIGINT) {
      stop_wanted_ = true;
      terminated_ = true;
    }
  }
}

void SupervisorLoop::obey(const ToSupervisor& order) {
  std::visit(Overloaded{[this](const wire::Stop&) { stop_wanted_ = true; },
                        [this](const wire::Signal& sent) {
                          if (stage_ == Stage::Preparing) return early_signals_.push_back(sent);
                          signal(sent.signal, sent.scope);
                        },
                        [this](const wire::SetLimit& limit) {
                          checkpoint_wanted_ = checkpoint_wanted_ || limit.checkpoint;
                          cut_reason_ = limit.reason;
                          set_limit(limit.time_left);
                        },
                        [](const auto&) {}},
             order);
}

void SupervisorLoop::set_limit(Duration time_left) {
  time_left += preparation_;
  const os::Instant earlier = std::exchange(limit_, from_now(time_left));
  // The same limit comes again after every reconnection; only a longer one earns a new warning.
  const std::optional<WarningSignal>& warning = parts_.site.job().spec->warning_signal;
  if (warning && limit_ > earlier + Duration{500} && time_left > warning->before_limit) {
    warned_ = false;
  }
}

void SupervisorLoop::signal(int number, SignalScope scope) {
  if (chore_ != nullptr) return;  // It is not the user's to disturb.
  if (scope == SignalScope::Everything) ProcessTree::signal_all(number);
  if (scope == SignalScope::Steps) steps_.signal_tasks(number);
  if (scope == SignalScope::Script && followed_ != 0) ::kill(followed_, number);
}

void SupervisorLoop::add_client(wire::FrameSocket socket) {
  if (stage_ == Stage::Preparing) return early_clients_.push_back(std::move(socket));
  steps_.add_client(std::move(socket));
}

void SupervisorLoop::enter(Stage stage) {
  stage_ = stage;
  for (wire::FrameSocket& socket : std::exchange(early_clients_, {})) add_client(std::move(socket));
}

void SupervisorLoop::follow(pid_t process) {
  followed_ = process;
  exit_.reset();
}

Remaining SupervisorLoop::reap() {
  const auto on_exit = [this](pid_t process, ExitStatus exit, const Usage& usage) {
    ++reaped_;
    if (exit != ExitStatus{}) check_memory();
    steps_.on_exit(process, exit, usage);
    if (process != followed_) return;
    followed_ = 0;
    exit_ = exit;
  };
  const Remaining remaining = parts_.fence.tree().reap(on_exit);
  must_reap_ = remaining == Remaining::MoreToReap;
  return remaining;
}

void SupervisorLoop::check_memory() {
  if (!parts_.fence.cgroup().out_of_memory() || std::exchange(out_of_memory_, true)) return;
  parts_.on_out_of_memory();
}

std::optional<ExitStatus> SupervisorLoop::finish(Chore& chore, Duration timeout) {
  chore_ = &chore;
  follow(chore.process());
  serve_until(from_now(timeout), [this] { return exit_.has_value(); });
  const std::optional<ExitStatus> exit = exit_;
  kill_all();
  chore_ = nullptr;
  follow(0);
  return exit;
}

void SupervisorLoop::begin_job() {
  const os::Instant now = os::Clock::now();
  preparation_ = std::chrono::floor<Duration>(now - std::exchange(began_, now));
  limit_ += preparation_;
  steps_.on_script_started(followed_);
  enter(Stage::Running);
  for (const wire::Signal& sent : early_signals_) signal(sent.signal, sent.scope);
}

std::optional<os::Instant> SupervisorLoop::warning_time() const {
  const std::optional<WarningSignal>& warning = parts_.site.job().spec->warning_signal;
  if (!warning || warned_) return std::nullopt;
  return std::max(limit_ - warning->before_limit, began_ + kTrapTime);
}

std::optional<os::Instant> SupervisorLoop::checkpoint_time() const {
  const std::optional<Checkpoint>& checkpoint = parts_.site.job().spec->checkpoint;
  if (!checkpoint || !checkpoint_wanted_ || checkpointed_) return std::nullopt;
  return std::max(limit_ - checkpoint->grace.value_or(Duration::zero()), began_ + kTrapTime);
}

void SupervisorLoop::send_due_signals() {
  const JobSpec& spec = *parts_.site.job().spec;
  if (const std::optional<os::Instant> when = warning_time();
      spec.warning_signal && when && passed(*when)) {
    warned_ = true;
    signal(spec.warning_signal->signal, spec.warning_signal->scope);
  }
  if (const std::optional<os::Instant> when = checkpoint_time();
      spec.checkpoint && when && passed(*when)) {
    checkpointed_ = true;
    if (spec.checkpoint->scope == SignalScope::Everything) {
      ProcessTree::signal_all_but_filters(spec.checkpoint->signal, followed_);
    } else {
      signal(spec.checkpoint->signal, spec.checkpoint->scope);
    }
  }
}

// A shell may end on the checkpoint signal at once, while its programs save their state.
void SupervisorLoop::await_savers() {
  while (!stop_wanted_ && !passed(limit_) && reap() != Remaining::None) {
    serve_until(limit_, [this, before = reaped_] { return stop_wanted_ || reaped_ != before; });
  }
}

EndCause SupervisorLoop::await_end() {
  const auto next_wake = [this] {
    return std::min({limit_, warning_time().value_or(limit_), checkpoint_time().value_or(limit_)});
  };
  while (true) {
    const os::Instant wake = next_wake();
    serve_until(wake, [&] {
      return out_of_memory_ || exit_ || stop_wanted_ || steps_.abandoned() || wake != next_wake();
    });
    if (out_of_memory_) return EndCause::OutOfMemory;
    if (exit_ && checkpointed_) await_savers();
    if (exit_) return EndCause::Exited;
    send_due_signals();
    if (stop_wanted_) return EndCause::Stopped;
    if (steps_.abandoned()) return EndCause::Abandoned;
    if (passed(limit_)) return EndCause::TimeLimit;
  }
}

void SupervisorLoop::announce_end(EndCause cause, const std::string& remark) {
  parts_.fence.close_entry();
  steps_.on_job_ending(cause, remark);
  enter(Stage::Ending);
}

// The grace is for every process: a shell dies of TERM at once, and its children may not.
void SupervisorLoop::give_grace() {
  const os::Instant deadline = from_now(parts_.site.launch.kill_grace);
  parts_.fence.terminate_all();
  while (!passed(deadline)) {
    const bool childless = reap() == Remaining::None;
    if (childless && !parts_.fence.has_guests()) return;
    parts_.fence.tree().terminate_orphans();
    serve_until(childless ? std::min(deadline, from_now(kGuestPause)) : deadline,
                [this, before = reaped_] { return reaped_ != before; });
  }
}

void SupervisorLoop::kill_all() {
  std::optional<os::Instant> next_sweep;
  while (true) {
    const bool childless = reap() == Remaining::None;
    if (childless && !parts_.fence.has_guests()) return;
    if (childless || !next_sweep || passed(*next_sweep)) {
      parts_.fence.kill_all();
      next_sweep = from_now(childless ? kGuestPause : kSweepPause);
    } else {
      ProcessTree::kill_children();
    }
    serve_until(*next_sweep, [this, before = reaped_] { return reaped_ != before; });
  }
}

void SupervisorLoop::deliver() {
  serve_until(from_now(kDeliveryTime), [this] { return steps_.delivered(); });
}

}  // namespace rota::node
