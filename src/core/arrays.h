// Arrays. The array's record holds the tasks that are still only indices; a bounded number at its
// front are jobs, each with its own place and promise. The array ends with its last task.
#pragma once

#include <string>

#include "core/cluster.h"

namespace rota::core {

// So many tasks of an array wait as jobs. It bounds the work of a submission, whatever its size.
inline constexpr std::uint32_t kArrayLookahead = 256;

// The counted resource that stands for an array's % limit. No licence can have such a name.
std::string throttle_counter(JobId array);

ArrayProgress new_array_progress(const ArraySpec& spec);
void track_array(Cluster& cluster, const Job& array);
// Adds a task to its array's counts, by its state, or with -1 takes it out.
void count_task(Cluster& cluster, const Job& task, int sign);

// Turns an unborn task into a job.
Job& bring_forth(Cluster& cluster, Job& array, std::uint32_t index);
// Brings forth the next tasks of one eligible array, or of all that have room for more.
void feed_array(Cluster& cluster, JobId id);
void feed_arrays(Cluster& cluster);
// Whether an array is short of waiting tasks, so that feeding should not wait for another event.
bool arrays_run_low(const Cluster& cluster);

// Cancels those of `indices` that are unborn. Returns how many they were.
std::uint64_t drop_tasks(Cluster& cluster, Job& array, IndexSet indices, const std::string& note);
// For aftercorr, once `source` has ended: cancels unborn tasks whose counterparts did not succeed.
void drop_unmatched_tasks(Cluster& cluster, Job& array, const Job& source);

void on_task_started(Cluster& cluster, const Job& task);
void on_task_ended(Cluster& cluster, const Job& task);
// Undoes on_task_ended for a task that is to run again.
void reopen_task(Cluster& cluster, const Job& task);

// The state of a task that is not a live job, as far as the array's record tells.
JobState state_in_record(const Job& array, std::uint32_t index);
// What such a task would look like as a job. It has the array's id.
Job task_record(const Job& array, std::uint32_t index);

}  // namespace rota::core
