// The steps of a job's life that several events share.
//
//   Pending -> Running -> Completing -> Completed, Failed, Cancelled, Timeout or NodeFail
//      ^                      |
//      +------ requeue -------+
//
// A pending job is in the planner exactly while it has `eligible` set.
#pragma once

#include <string>

#include "core/cluster.h"

namespace rota::core {

// Enters a job that has not ended in the indexes of live jobs.
void track(Cluster& cluster, const Job& job);
void replace_spec(Cluster& cluster, Job& job, std::shared_ptr<const JobSpec> spec);

// Stamps the change, and keeps the job's array and those who depend on it informed.
void set_state(Cluster& cluster, Job& job, JobState state, Time at, std::string note = {});
// A stamp that leaves the state as it is.
void add_note(Cluster& cluster, Job& job, std::string note);

// Whether the planner has it as a waiting job.
inline bool is_in_line(const Job& job) {
  return job.state == JobState::Pending && job.eligible && !job.array;
}
// Gives the planner the new request of such a job.
void replan_job(Cluster& cluster, const Job& job, PromiseCause cause);
// Takes a pending job out of the plan.
void make_ineligible(Cluster& cluster, Job& job, PromiseCause cause);
void withdraw_promise(Cluster& cluster, Job& job, PromiseCause cause);

// Ends a job that holds no nodes.
void end_job(Cluster& cluster, Job& job, JobState state, Time at, std::string note = {});
// Makes a job that holds no nodes pending again, as its next attempt.
void requeue(Cluster& cluster, Job& job, std::string note);

// Whether a review could change anything about a waiting job or an array.
bool needs_review(Cluster& cluster, const Job& job);
// After a change to the site: queues every such job for review.
void review_all(Cluster& cluster);

// Follows up on an event: makes jobs eligible, and takes over the planner's promises and starts.
// Every event that changes a job ends with this.
void settle(Cluster& cluster);

}  // namespace rota::core
