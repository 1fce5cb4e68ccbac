#include "core/preemption.h"

#include <algorithm>

#include "core/lifecycle.h"
#include "core/runs.h"
#include "policy/queues.h"

namespace rota::core {
namespace {

// So many urgent jobs are tried in one event. The others follow as those are served.
constexpr std::size_t kUrgentJobsPerEvent = 4;

// Each try looks at every running job.
constexpr Duration kUrgentRest = std::chrono::seconds{1};

bool answers(const Cluster& cluster, const Job& job) {
  return std::ranges::all_of(job.unreported,
                             [&cluster](NodeId id) { return cluster.node(id).connected; });
}

Time end_of_grace(const Cluster& cluster, const Job& job) {
  return std::min(cluster.now + *job.spec->checkpoint->grace, run_deadline(job));
}

// The part of the limit that a run has taken. A slice that ran to its signal counts in full.
Duration taken_by(const Job& job, Time end) {
  const Duration slice = run_limit(job);
  const bool was_cut = job.cut && job.cut->at < *job.start + slice;
  return was_cut ? std::clamp(end - *job.start, Duration::zero(), slice) : slice;
}

}  // namespace

void cut_run(Cluster& cluster, Job& job, Cut cut) {
  cut.at = std::min(cut.at, run_deadline(job));
  job.cut = std::move(cut);
  add_note(cluster, job, job.cut->note);
  send_limit(cluster, job);
  cluster.planner.shorten(job.id, job.cut->at + job.overhead, cluster.now);
}

Result<void> preempt(Cluster& cluster, Job& job, std::string note) {
  if (!job.spec->checkpoint) {
    return fail(ErrorKind::WrongState,
                "job {0} declared no --checkpoint signal, so it would lose its work; `rota requeue "
                "{0}` runs it again from the start",
                job_label(job));
  }
  if (!job.cut) cut_run(cluster, job, {end_of_grace(cluster, job), true, std::move(note)});
  return {};
}

std::vector<plan::Victim> list_victims(const Cluster& cluster) {
  std::vector<std::tuple<bool, std::int64_t, Duration, JobId>> ranked;
  for (const auto& entry : cluster.run_clocks) {
    const Job& job = cluster.jobs.at(entry.first);
    if (job.state != JobState::Running || !job.spec->checkpoint || job.cut ||
        !answers(cluster, job))
      continue;
    const QueueSettings* queue = policy::find_queue(cluster.settings, job.spec->queue);
    if (queue == nullptr || queue->urgent || !queue->preemptible.value_or(true)) continue;
    ranked.emplace_back(!queue->preemptible, std::int64_t{queue->priority} + job.spec->priority,
                        cluster.now - *job.start, job.id);
  }
  std::ranges::sort(ranked);
  std::vector<plan::Victim> victims;
  victims.reserve(ranked.size());
  for (const auto& rank : ranked) {
    const Job& job = cluster.jobs.at(std::get<JobId>(rank));
    victims.push_back({job.id, end_of_grace(cluster, job) + job.overhead});
  }
  return victims;
}

bool is_urgent(const Settings& settings, const Job& job) {
  const QueueSettings* queue = policy::find_queue(settings, job.spec->queue);
  return queue != nullptr && queue->urgent;
}

void note_urgency(Cluster& cluster, const Job& job) {
  if (!is_in_line(job) || !is_urgent(cluster.settings, job)) return;
  cluster.urgent_jobs.insert(job.id);
  cluster.preemption_due = cluster.now;
}

void note_turnover(Cluster& cluster) {
  if (cluster.urgent_jobs.empty()) return;
  cluster.preemption_due = std::min(cluster.preemption_due, cluster.now + kUrgentRest);
}

void serve_urgent_jobs(Cluster& cluster) {
  if (cluster.preemption_due > cluster.now) return;
  cluster.preemption_due = kNever;
  std::size_t tried = 0;
  for (auto next = cluster.urgent_jobs.begin();
       next != cluster.urgent_jobs.end() && tried < kUrgentJobsPerEvent;) {
    const JobId id = *next++;
    const Job* job = cluster.jobs.find(id);
    if (job == nullptr || !is_in_line(*job) || !is_urgent(cluster.settings, *job)) {
      cluster.urgent_jobs.erase(id);
      continue;
    }
    if (cluster.planner.standing(id)->stage == plan::Stage::Parked) continue;
    if (job->not_before > cluster.now) {
      cluster.preemption_due = std::min(cluster.preemption_due, *job->not_before);
      continue;
    }
    ++tried;
    const std::vector<JobId> victims =
        cluster.planner.make_room(id, list_victims(cluster), cluster.now);
    for (const JobId victim : victims) {
      (void)preempt(cluster, cluster.jobs.at(victim),
                    compose("preempted for the urgent job {}", job_label(*job)));
    }
    settle(cluster);
    if (victims.empty()) continue;
    cluster.urgent_jobs.erase(id);
    cluster.preemption_due = cluster.now;
    return;
  }
}

std::optional<Fate> fate_of_cut(Job& job, const RunOutcome& outcome) {
  const bool at_limit = outcome.cause == EndCause::TimeLimit;
  if (!at_limit && outcome.cause != EndCause::Exited) return std::nullopt;
  if (job.cut && !job.cut->checkpoint) {
    if (!at_limit && outcome.exit == ExitStatus{}) return std::nullopt;
    return Fate{JobState::Cancelled, job.cut->note};
  }
  // Whatever it exits with after the signal, it may have only saved its state.
  if ((!job.cut && !job.spec->quantum) || (!at_limit && !outcome.checkpointed)) return std::nullopt;
  if (job.spec->quantum && job.spent + taken_by(job, outcome.at) >= *job.spec->limit) {
    return Fate{JobState::Timeout, "it reached its time limit"};
  }
  if (!job.cut) job.cut = Cut{run_deadline(job), true, "its quantum ended"};
  return Fate{JobState::Pending, job.cut->note};
}

void count_checkpoint(Job& job) {
  if (job.fate_ordered || !job.cut || !job.cut->checkpoint) return;
  ++job.checkpoints;
  if (job.spec->quantum) job.spent += taken_by(job, *job.end);
}

}  // namespace rota::core
