#include "core/runs.h"

#include <algorithm>

#include "core/activity.h"
#include "core/allocations.h"
#include "core/arrays.h"
#include "core/books.h"
#include "core/device_limits.h"
#include "core/lifecycle.h"
#include "core/marks.h"
#include "core/nodes.h"
#include "core/preemption.h"
#include "core/run_clocks.h"
#include "core/sealing.h"
#include "model/limits.h"
#include "model/step_records.h"

namespace rota::core {
namespace {

// A job that takes its node down with it must not go round the cluster.
constexpr std::uint32_t kMaxAutomaticRequeues = 5;
// A launch cannot wait for the whole node time-out: other nodes could run the job.
constexpr Duration kLaunchPatience = std::chrono::seconds{2};

bool holds_nodes(const Job& job) {
  return !job.array && (job.state == JobState::Running || job.state == JobState::Completing);
}

JobState fate_of_exit(const std::optional<ExitStatus>& exit) {
  return exit == ExitStatus{} ? JobState::Completed : JobState::Failed;
}

std::string with_message(const std::string& note, const RunOutcome& outcome) {
  if (outcome.message.empty() || note.size() > kMaxNameBytes || note.ends_with(outcome.message))
    return note;
  return note.empty() ? outcome.message : compose("{}; {}", note, outcome.message);
}

Fate fate_of(Job& job, const RunOutcome& outcome, const std::string& node, bool from_first) {
  if (std::optional<Fate> fate = fate_of_cut(job, outcome)) return std::move(*fate);
  const auto note = [&](std::string_view plain) {
    return compose("{}: {}", node, outcome.message.empty() ? plain : outcome.message);
  };
  switch (outcome.cause) {
    case EndCause::Exited: return {fate_of_exit(outcome.exit), outcome.message};
    case EndCause::TimeLimit:
      return {JobState::Timeout, with_message("it reached its time limit", outcome)};
    case EndCause::NoStart: return {JobState::Failed, note("it could not be started")};
    case EndCause::Abandoned: return {JobState::Cancelled, "its client went away"};
    case EndCause::Stopped:
      return {JobState::Cancelled, with_message("it was stopped by a shutdown", outcome)};
    case EndCause::OutOfMemory: return {JobState::OutOfMemory, note("it ran out of memory")};
    case EndCause::HookFailed:
    case EndCause::Lost: break;
  }
  const bool never_began = outcome.cause == EndCause::HookFailed && from_first;
  const bool again = (job.spec->requeue || never_began) && !job.spec->interactive &&
                     number(job.attempt) - job.checkpoints < kMaxAutomaticRequeues;
  return {again ? JobState::Pending : JobState::NodeFail,
          note(outcome.node_fault.empty() ? "the run was lost" : outcome.node_fault)};
}

// Reports come in any order, and the first need not be the one that explains the end.
bool overrules(const Job& job, const RunOutcome& outcome, bool from_first) {
  if (outcome.cause == EndCause::OutOfMemory && job.fate == JobState::Failed) return true;
  // While the controller is away, the other nodes cannot learn that the script has ended, and may
  // reach the limit or fail afterwards. What the script did by itself then stands.
  return from_first && !job.fate_ordered && outcome.cause == EndCause::Exited &&
         (job.fate == JobState::Timeout || job.cut || outcome.exit == ExitStatus{});
}

void begin_completing(Cluster& cluster, Job& job, Fate fate, Time at) {
  job.fate = fate.state;
  set_state(cluster, job, JobState::Completing, at, std::move(fate.note));
  for (const NodeId node : job.unreported) cluster.effects.emplace_back(StopRun{node, job.run()});
  expect_cleanup(cluster, job);
}

void finish_run(Cluster& cluster, Job& job, Fate fate, Time at) {
  stop_clock(cluster, job.id);
  if (!job.end) job.end = at;
  close_run(cluster, job, fate.state);
  note_turnover(cluster);
  if (fate.state == JobState::Pending) {
    count_checkpoint(job);
    return requeue(cluster, job, fate.note.empty() ? "requeued" : fate.note);
  }
  cluster.planner.record_run(job.owner.uid, *job.end - *job.start);
  end_job(cluster, job, fate.state, std::max(at, job.changes.back().at), std::move(fate.note));
}

// Returns false if none of `nodes` still owed a report.
bool strike_off(Cluster& cluster, Job& job, const std::vector<NodeId>& nodes) {
  if (nodes.empty()) return false;
  // Each node of a wide job reports by itself, so only the stretch that `nodes` span is looked at.
  std::vector<NodeId>& owing = job.unreported;
  const auto first = std::ranges::lower_bound(owing, nodes.front());
  const auto last = std::ranges::upper_bound(owing, nodes.back());
  const auto kept =
      std::remove_if(first, last, [&](NodeId id) { return std::ranges::binary_search(nodes, id); });
  if (kept == last) return false;
  owing.erase(kept, last);
  for (const NodeId id : nodes) {
    NodeStatus& node = cluster.node(id);
    std::erase(node.jobs, job.id);
    std::erase(node.unsent, job.id);
    node.idle_since = cluster.now;
    if (node.stuck.erase(job.id) > 0) tell_planner(cluster, node, PromiseCause::CleanupOverran);
  }
  cluster.jobs.mark_unsaved(job);
  return true;
}

}  // namespace

void accumulate(Usage& total, const Usage& part) {
  total.user_cpu += part.user_cpu;
  total.system_cpu += part.system_cpu;
  total.peak_memory_kib = std::max(total.peak_memory_kib, part.peak_memory_kib);
  total.scratch = std::max(total.scratch, part.scratch);
}

Duration time_left(const Cluster& cluster, const Job& job) {
  return std::max(Duration::zero(), run_deadline(job) - cluster.now);
}

void begin_run(Cluster& cluster, Job& job, std::vector<NodeShare> shares) {
  job.nodes = std::move(shares);
  withhold_devices(cluster, job);
  if (job.spec->sealed) give_pseudo_user(cluster, job);
  job.start = cluster.now;
  job.unreported.reserve(job.nodes.size());
  for (const NodeShare& share : job.nodes) {
    job.unreported.push_back(share.node);
    NodeStatus& node = cluster.node(share.node);
    node.jobs.push_back(job.id);
    note_use(cluster, node.record);
    if (node.connected) continue;
    node.unsent.push_back(job.id);
    const Time patience_ends = std::max(cluster.now + kLaunchPatience, cluster.returns_by);
    await_until(cluster, node, std::min(node.give_up_at, patience_ends));
  }
  if (!std::ranges::is_sorted(job.unreported)) std::ranges::sort(job.unreported);
  set_state(cluster, job, JobState::Running, cluster.now);
  if (job.task) on_task_started(cluster, job);
  open_run(cluster, job);
  note_turnover(cluster);
  wind_clock(cluster, job, run_limit(job));
  cluster.effects.emplace_back(LaunchRun{.run = job.run(), .time_left = run_limit(job)});
}

void on_launch_sent(Cluster& cluster, RunKey run, Time now) {
  cluster.advance(now);
  Job* job = cluster.jobs.find(run.job);
  if (job == nullptr || job->run() != run || !job->promised) return;
  if (now > *job->promised) return withdraw_promise(cluster, *job, PromiseCause::ControllerOutage);
  ++cluster.activity->counters.promises_kept;
}

void relaunch(Cluster& cluster, Job& job, NodeId node) {
  // The script has not begun, so its clock starts again. Its slot grows if it needs all that time.
  const bool late = cluster.now > *job.start + cluster.settings.planner.launch_margin;
  if (late && node == job.nodes.front().node) {
    if (job.promised && cluster.now > *job.promised) {
      withdraw_promise(
          cluster, job,
          cluster.recovering_until ? PromiseCause::ControllerOutage : PromiseCause::NodeFailed);
    }
    job.start = cluster.now;
    open_run(cluster, job);
    add_note(cluster, job, "the launch was sent again");
    send_limit(cluster, job);
  }
  wind_clock(cluster, job, time_left(cluster, job));
  cluster.effects.emplace_back(LaunchRun{job.run(), node, time_left(cluster, job)});
}

void send_limit(Cluster& cluster, const Job& job) {
  const Cut cut = job.cut.value_or(Cut{});
  wind_clock(cluster, job, time_left(cluster, job));
  for (const NodeId node : job.unreported) {
    cluster.effects.emplace_back(
        LimitRun{node, job.run(), time_left(cluster, job), cut.checkpoint, cut.note});
  }
}

void order_stop(Cluster& cluster, Job& job, JobState fate, std::string note) {
  job.fate_ordered = true;
  begin_completing(cluster, job, {fate, std::move(note)}, cluster.now);
}

void take_outcome(Cluster& cluster, Job& job, const std::vector<NodeId>& nodes,
                  const RunOutcome& outcome) {
  if (!strike_off(cluster, job, nodes)) return;
  accumulate(job.usage, outcome.usage);
  for (const StepRecord& step : outcome.steps) {
    if (step.number < kMaxStepRecords) merge_step(job.steps, step);
  }
  // The node's clock may differ from the controller's.
  const Time at = std::clamp(outcome.at, *job.start, std::max(*job.start, cluster.now));
  const bool from_first = std::ranges::binary_search(nodes, job.nodes.front().node);
  if (from_first) {
    if (!job.end) job.end = at;
    if (outcome.exit) job.exit = outcome.exit;
  }

  const bool decides = job.state == JobState::Running || overrules(job, outcome, from_first);
  Fate fate = decides ? fate_of(job, outcome, cluster.node(nodes.front()).record.name, from_first)
                      : Fate{job.fate, with_message(job.changes.back().note, outcome)};
  if (job.unreported.empty()) return finish_run(cluster, job, std::move(fate), at);
  if (decides) return begin_completing(cluster, job, std::move(fate), at);
  job.changes.back().note = std::move(fate.note);
}

void take_report(Cluster& cluster, const std::vector<NodeId>& nodes, const RunReport& report) {
  Job* job = cluster.jobs.find(report.run.job);
  // A node back from an outage may report a run that has been replaced.
  if (job == nullptr || !holds_nodes(*job) || job->attempt != report.run.attempt) return;
  if (!report.outcome.node_fault.empty() &&
      std::ranges::binary_search(job->unreported, nodes.front())) {
    mark_fault(cluster, nodes.front(),
               compose("job {}: {}", job_label(*job), report.outcome.node_fault));
  }
  // Nobody here asked for this stop, so it was the scheduler that lent the node.
  if (report.outcome.cause == EndCause::Stopped && job->state == JobState::Running &&
      cluster.node(nodes.front()).record.allocation) {
    return take_outcome(
        cluster, *job, nodes,
        {.cause = EndCause::Lost, .at = report.outcome.at, .message = "its allocation ended"});
  }
  take_outcome(cluster, *job, nodes, report.outcome);
}

void on_run_ended(Cluster& cluster, const std::vector<NodeId>& nodes, const RunReport& report,
                  Time now) {
  cluster.advance(now);
  take_report(cluster, nodes, report);
  settle(cluster);
}

Result<void> on_client_finished(Cluster& cluster, const policy::Caller& caller, RunKey run,
                                ExitStatus exit, Time now) {
  cluster.advance(now);
  Job* job = cluster.jobs.find(run.job);
  if (job == nullptr || job->state != JobState::Running || job->attempt != run.attempt) return {};
  if (Result<void> allowed = policy::may_control(caller, *job); !allowed) return allowed;
  if (!job->spec->interactive) {
    return fail(ErrorKind::WrongState, "job {} has a script, and ends with it", job_label(*job));
  }
  job->exit = exit;
  job->end = cluster.now;
  order_stop(cluster, *job, fate_of_exit(exit), {});
  settle(cluster);
  return {};
}

}  // namespace rota::core
