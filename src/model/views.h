// What the controller tells clients about jobs and nodes, and how they ask.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/job.h"
#include "model/job_ref.h"
#include "model/node.h"

namespace rota {

// A job matches if it matches every list that is not empty. An array's id covers its tasks.
struct JobFilter {
  std::vector<JobRef> refs;
  std::vector<std::string> names;
  std::vector<std::string> users;  // Names or decimal uids.
  std::vector<JobState> states;
  std::vector<std::string> queues;
  bool mine = false;  // Only the caller's.
  std::vector<std::string> projects;

  ROTA_FIELDS(refs, names, users, states, queues, mine, projects)
};

struct JobQuery {
  JobFilter filter;
  bool live = true;    // Jobs that have not ended.
  bool ended = false;  // Jobs that have.
  std::optional<Time> ended_since;
  std::optional<Time> submitted_until;
  std::uint32_t newest = 0;  // Of the ended jobs, only so many with the highest ids; 0 is all.
  // An array's waiting tasks appear only in its `waiting_tasks`, unless a ref names them or they
  // were held or updated apart from the array.
  bool fold_arrays = true;
  bool without_tasks = false;  // An array's id gives the array alone.
  bool explain = false;        // Fill in JobView::explanation.
  ROTA_FIELDS(filter, live, ended, ended_since, submitted_until, newest, fold_arrays, without_tasks,
              explain)
};

enum class WaitReason : std::uint8_t {
  None,
  Resources,
  Licenses,
  ArrayLimit,
  BeginTime,
  Dependency,
  HeldByOwner,
  HeldByAdmin,
  Budget,       // Its owner's promised jobs fill the budget, so it has only a forecast.
  QueueOrder,   // Under fifo and easy: older jobs go first.
  NodesDown,    // The nodes that are up could never run it.
  QueueLimit,   // Its queue runs as many jobs as it may.
  DeviceLimit,  // The running jobs that its rule for devices governs have all that it allows.
  Allocation,   // No allocation that the cluster has can run it before its end.
  Hours,        // Its owner's rights or its queue allow it only at other times.
  Reservation,  // Its reservation has not begun.
  UserLimit,    // Its owner runs as many jobs as they may.
  Gaps,         // It runs only in gaps: its queue is preemptible, or its project overdrawn.
  Quota,        // Its project has used its hard quota for this period.
};

struct PriorityTerm {
  std::string name;    // "queue", "user", "group", "application", "size", "age", ...
  std::string source;  // Such as the queue's name. May be empty.
  std::int64_t points = 0;

  ROTA_FIELDS(name, source, points)
};

// An array has a view of its own beside those of its tasks. A task that is not a job yet has a
// view only when a ref names it; that view carries the array's id.
struct JobView {
  Job job;
  std::vector<std::string> node_names;  // In the order of job.nodes.
  std::optional<Time> expected;         // While it waits: its place in the plan, or a forecast.
  WaitReason reason = WaitReason::None;
  std::string explanation;  // Completes "It waits ...", such as "for job 7 to end". Has no times.
  std::uint32_t node_count = 0;  // Held, planned or asked for. So is `cpu_count`.
  std::uint32_t cpu_count = 0;
  IndexSet waiting_tasks;             // An array's pending tasks that have no view of their own.
  std::uint32_t running_tasks = 0;    // An array's.
  std::optional<Time> last_promised;  // An array's, once all of its waiting tasks have promises.
  // Another user's job, on a site that keeps requirements private: of the spec only the name and
  // queue are left, and the counts are zero until it runs.
  bool redacted = false;
  std::vector<PriorityTerm> priority;  // With `explain`, while it waits: the terms that are not 0.
  ROTA_FIELDS(job, node_names, expected, reason, explanation, node_count, cpu_count, waiting_tasks,
              running_tasks, last_promised, redacted, priority)
};

// A smaller request that would start sooner.
struct Alternative {
  std::string options;  // Such as "-t 45m" or "-N 2".
  Time expected{};
  bool starts_now = false;
  ROTA_FIELDS(options, expected, starts_now)
};

// What a job would be told if it were submitted now.
struct Quote {
  std::optional<Time> promised;
  std::optional<Time> expected;
  bool starts_now = false;
  WaitReason reason = WaitReason::None;
  std::vector<Alternative> alternatives;
  std::vector<std::string> remarks;  // Such as the default time limit that applied.
  bool staged = false;               // The job would not see the folder that it was submitted from.
  std::string cluster;

  ROTA_FIELDS(promised, expected, starts_now, reason, alternatives, remarks, staged, cluster)
};

enum class NodeState : std::uint8_t {
  Idle,
  Mixed,
  Allocated,
  Completing,    // A job's processes have outlived their slot.
  Unresponsive,  // Its agent is away, but not yet for the node time-out.
  Down,          // Silent past the node time-out, or failing its checks past the suspect time.
  Draining,      // Marked by an admin or a failed hook, with jobs still running.
  Drained,
  Suspect,  // Failing a health check.
  Asleep,   // Switched off to save power. The plan counts on it, as on the next two.
  Waking,
  Reimaging,
};
std::string_view node_state_name(NodeState state);

struct NodeView {
  std::string name;
  NodeState state{};
  std::string reason;
  Resources total;
  Resources used;
  std::int32_t share = 1;
  std::vector<std::string> features;
  std::vector<std::string> jobs;  // Their labels.
  std::optional<NodeMark> drain;  // `reason` tells of all of these.
  std::optional<NodeMark> fault;
  std::optional<NodeMark> illness;
  std::vector<NetworkAddress> networks;
  std::optional<Allocation> allocation;
  std::vector<std::string> reservations;  // Those that hold it now.
  std::string address;                    // HOST:PORT, where other agents reach it.
  std::uint32_t threads_per_core = 1;
  std::optional<NodeLoad> load;  // Empty while its agent is away, or if that is too old to tell.
  ROTA_FIELDS(name, state, reason, total, used, share, features, jobs, drain, fault, illness,
              networks, allocation, reservations, address, threads_per_core, load)
};

}  // namespace rota
