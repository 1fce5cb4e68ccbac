#include "sim/replay.h"

#include <algorithm>
#include <queue>

#include "core/books.h"
#include "core/nodes.h"
#include "core/runs.h"
#include "core/submit.h"
#include "core/tick.h"
#include "model/overloaded.h"

namespace rota::sim {
namespace {

constexpr std::size_t kProgressStep = 1024;
// Every grant is renewed within a year, so a job that an idle machine leaves longer never starts.
constexpr Duration kLongestLull = std::chrono::days{400};

template <typename Known>
std::string if_known(const std::string& name, const std::vector<Known>& known) {
  return std::ranges::find(known, name, &Known::name) != known.end() ? name : "";
}

class Replay {
 public:
  Replay(const Trace& trace, const Scenario& scenario, const StartWatcher& on_start)
      : trace_(trace), scenario_(scenario), on_start_(on_start), cluster_(scenario.settings) {
    result_.jobs.resize(trace.jobs.size());
    const Time first = last_event_ = submit_time(0);
    core::recover(cluster_, {}, first);
    for (const ScenarioNode& node : scenario.nodes) {
      core::on_node_connected(cluster_, {.name = node.name, .detected = {.cpus = node.cpus}},
                              first);
    }
    core::on_tick(cluster_, first);
  }

  Replayed run(const std::function<void(std::size_t)>& on_progress) && {
    std::size_t reported = 0;
    for (Time now = next_instant(); now < kNever; now = next_instant()) {
      step(now);
      if (!on_progress || started_ < reported + kProgressStep) continue;
      reported = started_;
      on_progress(reported);
    }
    for (const std::size_t place : places_) {
      if (!result_.jobs[place].ran())
        result_.refusals[place] = "it was accepted, but never started";
    }
    return std::move(result_);
  }

 private:
  using End = std::pair<Time, JobId>;

  Time submit_time(std::size_t place) const { return trace_.jobs[place].submit + scenario_.origin; }
  std::size_t place_of(JobId id) const { return places_[number(id) - 1]; }

  Time next_instant() const {
    Time next = ends_.empty() ? kNever : ends_.top().first;
    if (submitted_ < trace_.jobs.size()) next = std::min(next, submit_time(submitted_));
    const Time deadline = std::max(cluster_.now, core::next_deadline(cluster_));
    if (next < kNever) return std::min(next, deadline);
    return started_ < places_.size() && deadline < last_event_ + kLongestLull ? deadline : kNever;
  }

  // Everything that happens at one instant. Ends come before submissions.
  void step(Time now) {
    for (; !ends_.empty() && ends_.top().first == now; ends_.pop()) end(ends_.top().second, now);
    for (; submitted_ < trace_.jobs.size() && submit_time(submitted_) == now; ++submitted_) {
      submit(trace_.jobs[submitted_], now);
    }
    core::on_tick(cluster_, now);
    const Overloaded carry_out{
        [&](const core::LaunchRun& launch) { start(launch.run.job); },
        [&](const core::LimitRun& limit) { cut(limit.run.job, now + limit.time_left); },
        [&](const core::StopRun& stop) { cut(stop.run.job, now); }, [](const auto&) {}};
    for (const core::Effect& effect : cluster_.take_effects()) std::visit(carry_out, effect);
    // Nothing is stored, so what has ended can go at once.
    cluster_.planner.take_bookings();
    cluster_.unsaved_runs.clear();
    for (const JobId id : cluster_.jobs.take_unsaved()) cluster_.jobs.forget(id);
  }

  void submit(const TraceJob& job, Time now) {
    last_event_ = now;
    core::Submission submission{.caller = {.user = {.uid = UserId{job.user}}},
                                .spec = {.limit = job.limit}};
    Shape& shape = submission.spec.shape;
    if (scenario_.by_cpus) {
      shape.tasks = job.nodes;
    } else {
      shape.min_nodes = shape.max_nodes = job.nodes;
      shape.sharing = job.time_shared ? Sharing::TimeShared : Sharing::Exclusive;
    }
    if (scenario_.by_name) add_names(job, submission);
    const Result<core::Receipt> receipt = core::on_submit(cluster_, std::move(submission), now);
    if (!receipt) {
      result_.refusals[submitted_] = receipt.error().message;
      return;
    }
    places_.push_back(static_cast<std::uint32_t>(submitted_));
    ROTA_ASSERT(number(receipt->job) == places_.size());
  }

  void add_names(const TraceJob& job, core::Submission& submission) const {
    const Settings& settings = cluster_.settings;
    const std::vector<std::string>& labels = trace_.labels;
    submission.caller.user.name = trace_.users[job.user];
    if (job.group != 0) submission.caller.groups = {labels[job.group]};
    submission.spec.queue = if_known(labels[job.queue], settings.queues);
    submission.spec.project = if_known(labels[job.project], settings.projects);
    submission.spec.application = if_known(labels[job.application], settings.priority.applications);
  }

  Time end_of(std::size_t place) const {
    const ReplayedJob& outcome = result_.jobs[place];
    return outcome.start + scenario_.origin + trace_.jobs[place].runtime - outcome.cut;
  }

  void start(JobId id) {
    const Job& job = cluster_.jobs.at(id);
    const auto on_traces_clock = [this](std::optional<Time> time) {
      return time ? std::optional{*time - scenario_.origin} : std::nullopt;
    };
    // With no failures and no checkpoints, a job runs once.
    ROTA_ASSERT(!result_.jobs[place_of(id)].ran());
    const std::optional<Time> first_promise =
        job.withdrawn_promises.empty() ? job.promised : job.withdrawn_promises.front().promised;
    result_.jobs[place_of(id)] = {cluster_.now - scenario_.origin, on_traces_clock(first_promise),
                                  on_traces_clock(job.promised_at)};
    ends_.emplace(end_of(place_of(id)), id);
    ++started_;
    if (on_start_)
      on_start_(place_of(id), cluster_.now - scenario_.origin,
                core::run_so_far(cluster_, job).nodes);
  }

  void cut(JobId id, Time at) {
    const Time end = end_of(place_of(id));
    if (at >= end) return;
    result_.jobs[place_of(id)].cut += end - at;
    ends_.emplace(at, id);
  }

  void end(JobId id, Time now) {
    if (now != end_of(place_of(id))) return;  // It was cut short.
    last_event_ = now;
    const Job& job = cluster_.jobs.at(id);
    const std::vector<NodeId> nodes = job.unreported;
    RunOutcome outcome{.exit = ExitStatus{}, .at = now};
    if (result_.jobs[place_of(id)].cut > Duration::zero()) {
      outcome = {.cause = EndCause::TimeLimit, .at = now};
    }
    core::on_run_ended(cluster_, nodes, {job.run(), outcome}, now);
  }

  const Trace& trace_;
  const Scenario& scenario_;
  const StartWatcher& on_start_;
  Replayed result_;
  core::Cluster cluster_;
  std::vector<std::uint32_t> places_;  // In the trace, of the accepted jobs by their ids.
  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;
  Time last_event_{};
  std::size_t submitted_ = 0;
  std::size_t started_ = 0;
};

}  // namespace

Replayed replay(const Trace& trace, const Scenario& scenario,
                const std::function<void(std::size_t)>& on_progress, const StartWatcher& on_start) {
  return Replay{trace, scenario, on_start}.run(on_progress);
}

}  // namespace rota::sim
