// Runs that end early so that the job can go on later: preemption, and the slices of a quantum job.
//
// The nodes are given a nearer limit. They send the checkpoint signal its grace before that, and
// their reports say whether they did, so a job that had finished by then does not run again.
#pragma once

#include <optional>
#include <string>

#include "core/cluster.h"

namespace rota::core {

// For a running job.
void cut_run(Cluster& cluster, Job& job, Cut cut);
// `note` is such as "preempted by ann".
Result<void> preempt(Cluster& cluster, Job& job, std::string note);
bool is_urgent(const Settings& settings, const Job& job);
// Those of preemptible queues first, and then those with the lowest priority and the latest start.
std::vector<plan::Victim> list_victims(const Cluster& cluster);
// For a job that has been given to the planner, or changed there.
void note_urgency(Cluster& cluster, const Job& job);
// A run has begun or ended.
void note_turnover(Cluster& cluster);
// Preempts for the urgent jobs at the front, where that lets them start sooner.
void serve_urgent_jobs(Cluster& cluster);

struct Fate {
  JobState state{};  // Pending is a requeue.
  std::string note;
};
// What follows from a node's report, if the run was cut or was a slice. Sets the cut of a slice.
std::optional<Fate> fate_of_cut(Job& job, const RunOutcome& outcome);
// For a job that is about to be requeued: counts a run that ended with a checkpoint.
void count_checkpoint(Job& job);

}  // namespace rota::core
