#include "cli/run_allocation.h"

#include <csignal>

#include "cli/output.h"
#include "cli/promise_text.h"
#include "client/queue_choice.h"
#include "launch/node_tunnel.h"

namespace rota::cli {

Result<Allocation> Allocation::request(client::Connection calls, const JobSpec& spec,
                                       const RunOptions& options) {
  JobSpec settled = spec;
  if (auto chosen = client::settle_on_cluster(calls, settled); !chosen) return pass_on(chosen);
  Result<client::Connection> waits = client::Connection::open();
  if (!waits) return pass_on(waits);
  Result<wire::Accepted> accepted = calls.submit(
      {.spec = std::move(settled), .hold = options.job.hold, .advise = !options.quiet});
  if (!accepted) return pass_on(accepted);
  return Allocation{std::move(calls), std::move(*waits), std::move(*accepted),
                    options.job_outlives};
}

Allocation::Allocation(client::Connection calls, client::Connection waits, wire::Accepted accepted,
                       bool outlives)
    : calls_(std::move(calls)),
      waits_(std::move(waits)),
      accepted_(std::move(accepted)),
      view_(accepted_.view),
      outlives_(outlives) {
  await(view_.job.state == JobState::Pending ? wire::Milestone::Started : wire::Milestone::Ended);
}

void Allocation::await(wire::Milestone milestone) {
  if (outlives_ && milestone == wire::Milestone::Ended) return;
  awaited_ = milestone;
  waits_.begin_await({.job = {view_.job.id}, .until = milestone, .cancel_on_hangup = true});
  continue_waiting();
}

void Allocation::continue_waiting() {
  Result<std::optional<JobView>> answer = waits_.continue_await();
  if (answer && !*answer && waits_.descriptor() < 0) {
    if (auto up = launch::check_cluster_is_up(waits_.socket_path()); !up) answer = pass_on(up);
  }
  if (!answer) {
    failure_ = answer.error();
    awaited_.reset();
  } else if (std::optional<JobView>& view = *answer) {
    view_ = std::move(*view);
    const bool started = std::exchange(awaited_, std::nullopt) == wire::Milestone::Started;
    if (started && !has_ended(view_.job.state)) await(wire::Milestone::Ended);
  }
}

void Allocation::watch(os::PollSet& events) {
  if (!awaited_) return;
  const auto advance = [this] {
    if (awaited_) continue_waiting();
  };
  events.watch(waits_.descriptor(), POLLIN, advance);
  if (const int timeout = waits_.poll_timeout(); timeout >= 0) {
    events.at(os::Clock::now() + Duration{timeout}, advance);
  }
}

std::optional<JobState> Allocation::end_state() const {
  return has_ended(view_.job.state) ? std::optional{view_.job.state} : std::nullopt;
}

std::string Allocation::end_note() const { return end_state() ? last_note(view_.job) : ""; }

void Allocation::cancel() {
  // The hang-up would do it too, but the job should be gone by the time this command is.
  (void)calls_.control({.action = Action::Cancel, .filter = {.refs = {{view_.job.id}}}});
}

void Allocation::tell_of_wait(const RunWording& wording) {
  if (view_.job.state != JobState::Pending) return;
  for (const std::string& line : wording.waiting(accepted_)) remark(line);
  told_of_wait_ = true;
}

int Allocation::wait_in_queue(const RunOptions& options, const RunWording& wording,
                              os::SignalReader& signals) {
  const os::Instant began = os::Clock::now();
  // A job that is about to start is not worth a sentence.
  constexpr Duration kMoment{200};
  bool expired = false;
  int signal = 0;
  os::PollSet events;
  while (view_.job.state == JobState::Pending && !failure_ && !expired && signal == 0) {
    watch(events);
    events.watch(signals.descriptor(), POLLIN, [&] {
      if (const auto received = signals.next()) signal = received->signal;
    });
    if (options.immediate)
      events.at(began + std::max(*options.immediate, kMoment), [&] { expired = true; });
    if (!told_of_wait_ && !options.quiet && options.immediate != Duration::zero()) {
      const bool soon = view_.expected && *view_.expected <= wall_clock() + kMoment;
      events.at(soon ? began + kMoment : began, [&] { tell_of_wait(wording); });
    }
    events.wait();
  }
  return signal;
}

tl::expected<JobView, int> Allocation::await_start(const RunOptions& options,
                                                   const RunWording& wording,
                                                   os::SignalReader& signals) {
  const int signal = wait_in_queue(options, wording, signals);
  const Job& job = view_.job;
  if (job.state == JobState::Running && signal == 0) {
    if (told_of_wait_) remark(wording.started(view_));
    return view_;
  }
  if (job.state != JobState::Pending && signal == 0) {
    remark(wording.ended_by_force(job.id, has_ended(job.state) ? job.state : job.fate, end_note()));
    return tl::unexpected{wording.failure_status()};
  }
  signals.let_through(SIGINT);  // The controller may be away for a while.
  signals.let_through(SIGTERM);
  if (!failure_) cancel();
  remark(signal != 0 ? wording.ended_by_force(job.id, JobState::Cancelled, "")
                     : wording.no_allocation(failure_.value_or(
                           Error{"the job cannot start now; `rota when` tells when it could",
                                 ErrorKind::WrongState})));
  if (signal != 0) return tl::unexpected{128 + signal};
  return tl::unexpected{failure_ ? wording.failure_status() : wording.busy_status()};
}

Result<void> Allocation::finish(ExitStatus exit) { return calls_.finish(view_.job.run(), exit); }

}  // namespace rota::cli
