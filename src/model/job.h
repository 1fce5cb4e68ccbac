// Job: the stored record of one job, one array, or one task of an array.
//
// An array is a single record that never runs. Its next tasks become jobs, with ids of their own,
// as they near the front of the queue.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/booking.h"
#include "model/ids.h"
#include "model/job_spec.h"
#include "model/week_hours.h"

namespace rota {

enum class JobState : std::uint8_t {
  Pending,
  Running,
  Completing,  // Its fate is known; its processes may not be gone yet.
  Completed,
  Failed,
  Cancelled,
  Timeout,
  NodeFail,
  OutOfMemory,
};

inline bool has_ended(JobState state) { return state >= JobState::Completed; }
// Slurm's words in lower case: "pending", "node_fail".
std::string_view state_name(JobState state);
// Also takes Slurm's codes (PD, R) and any case.
Result<JobState> parse_state(std::string_view text);

struct User {
  UserId uid{};
  std::uint32_t gid = 0;
  std::string name;
  bool accountless = false;  // Acted as by these numbers alone, with no other groups.
  ROTA_FIELDS(uid, gid, name, accountless)
};

enum class Hold : std::uint8_t { None, Owner, Admin };

// What a job has on one node.
struct NodeShare {
  NodeId node{};
  std::uint32_t tasks = 0;
  Resources resources;
  std::vector<std::uint32_t> gpu_indices;
  LaneId lane = kWholeNodes;  // The calendar's name for the node while the job shares it.
  ROTA_FIELDS(node, tasks, resources, gpu_indices, lane)
};

struct ExitStatus {
  std::int32_t code = 0;
  std::int32_t signal = 0;
  // As a shell reports it.
  int shell_status() const { return signal != 0 ? 128 + signal : code; }
  bool operator==(const ExitStatus&) const = default;
  ROTA_FIELDS(code, signal)
};

struct Usage {
  Duration user_cpu{};
  Duration system_cpu{};
  std::uint64_t peak_memory_kib = 0;  // On the node that used most.
  Mebibytes scratch = 0;              // Likewise.
  ROTA_FIELDS(user_cpu, system_cpu, peak_memory_kib, scratch)
};

// What is kept of one `srun` or `rota run` inside a job.
struct StepRecord {
  std::uint32_t number = 0;  // From 0, in the order of their starts.
  std::string name;
  Time start{};
  std::optional<Time> end;
  std::string nodes;  // A host list.
  std::uint32_t tasks = 0;
  std::uint32_t cpus = 0;
  std::optional<ExitStatus> exit;  // The highest among its tasks. Empty until one has ended.
  bool cancelled = false;          // It was cancelled, or ended with its job.
  Usage usage;

  ROTA_FIELDS(number, name, start, end, nodes, tasks, cpus, exit, cancelled, usage)
};

// Why a run ended on one node.
enum class EndCause : std::uint8_t {
  Exited,       // The script did, by itself.
  Stopped,      // The controller asked.
  TimeLimit,    // The supervisor enforced the limit.
  NoStart,      // The script could not be started; `message` says why.
  Abandoned,    // The client of an interactive job vanished.
  Lost,         // The supervisor or the node died.
  OutOfMemory,  // The kernel killed part of it; `message` gives the peak and the limit.
  HookFailed,   // The admin's hook before the job did, so nothing of the job ran here.
};

// A node's last word on a run, sent once all of the run's processes there are gone.
struct RunOutcome {
  EndCause cause = EndCause::Exited;
  std::optional<ExitStatus> exit;  // The script's, so only from the first node.
  Time at{};
  Usage usage;
  std::string message;
  std::string node_fault;     // An admin's hook failed, before or after: why the node needs a look.
  bool checkpointed = false;  // The run was sent its checkpoint signal before it ended.
  std::vector<StepRecord> steps;  // This node's part of each; see model/step_records.h.

  ROTA_FIELDS(cause, exit, at, usage, message, node_fault, checkpointed, steps)
};

struct RunReport {
  RunKey run;
  RunOutcome outcome;
  ROTA_FIELDS(run, outcome)
};

struct StateChange {
  Time at{};
  JobState state{};
  std::string note;  // Such as "held by ann". May be empty.
  ROTA_FIELDS(at, state, note)
};

// The only things that may move or withdraw a promise.
enum class PromiseCause : std::uint8_t {
  NodeFailed,
  CleanupOverran,
  ControllerOutage,
  OwnerChange,
  AdminChange,
  NodeDrained,
  HookFailed,
  SlowToPowerOn,
};
// "node_failed", "owner_change".
std::string_view cause_name(PromiseCause cause);

struct WithdrawnPromise {
  Time at{};
  Time promised{};
  PromiseCause cause{};
  ROTA_FIELDS(at, promised, cause)
};

struct ArrayProgress {
  IndexSet unborn;   // Tasks that are not jobs yet.
  IndexSet dropped;  // Tasks that were cancelled while unborn.
  IndexSet failed;   // Tasks that became jobs and ended other than Completed.
  std::uint32_t completed = 0;
  ROTA_FIELDS(unborn, dropped, failed, completed)
};

struct ArrayTask {
  JobId array{};
  std::uint32_t index = 0;
  ROTA_FIELDS(array, index)
};

// What the site's rules allowed a job when it was accepted. A reload leaves them alone.
struct Terms {
  WeekHours hours;             // Its whole run lies within them. Empty is any time.
  std::int32_t max_nodes = 0;  // 0 is any number.
  Mebibytes max_memory = 0;    // On a node. 0 is any amount.

  bool operator==(const Terms&) const = default;
  ROTA_FIELDS(hours, max_nodes, max_memory)
};

// A run that has been told to end before its limit.
struct Cut {
  Time at{};
  bool checkpoint = false;  // The job is to go on later. Otherwise it is cancelled.
  std::string note;         // Such as "preempted by ann".

  ROTA_FIELDS(at, checkpoint, note)
};

struct Job {
  JobId id{};
  std::string key;  // The client's, so that a repeated submission makes no second job.
  User owner;
  std::shared_ptr<const JobSpec> spec;   // Never null. An array's tasks share it.
  Mebibytes default_memory_per_cpu = 0;  // Applies if the shape names no memory.
  JobState state = JobState::Pending;
  Hold hold = Hold::None;
  Attempt attempt{};
  Time submitted{};
  std::optional<Time> eligible;  // Since when nothing but resources has held it back.
  std::optional<Time> promised;  // For an array, its first task's. So is `start`.
  std::optional<Time> promised_at;
  std::optional<Time> start;
  std::optional<Time> end;
  std::vector<NodeShare> nodes;       // The script runs on the first.
  std::vector<NodeId> unreported;     // Nodes where the run may still have processes. Sorted.
  JobState fate = JobState::Pending;  // While Completing, the next state. Pending is a requeue.
  std::optional<ExitStatus> exit;     // For an array, the highest among its tasks.
  Usage usage;
  std::vector<StateChange> changes;
  std::vector<WithdrawnPromise> withdrawn_promises;
  std::vector<Condition> unmet;    // What is left of the dependency.
  std::optional<Time> not_before;  // From `begin`, or from a dependency's delay.
  std::optional<ArrayProgress> array;
  std::optional<ArrayTask> task;
  std::string last_request;  // The key of the latest control request, so that a repeat is harmless.
  bool fate_ordered = false;  // A person chose the fate, so no node's report changes it.
  std::string submit_node;    // The host, by its certificate, whose agent took the submission.
  // As the configuration had them at submission, so that a reload leaves the job's slot alone.
  Duration kill_grace{};
  Duration overhead{};  // What the slot holds beyond the limit: the grace, hooks and cleanup.
  std::optional<UserId> pseudo_user;      // Whom a sealed job runs as.
  std::vector<std::string> owner_groups;  // The Unix groups, on a site whose rules name any.

  Terms terms;
  std::optional<Cut> cut;
  std::uint32_t checkpoints = 0;  // How many of its runs have ended with one.
  Duration spent{};               // What those have taken of the limit, if it runs in quanta.
  Duration charged{};             // For all of its runs that have ended; see model/accounts.h.
  std::vector<StepRecord> steps;  // Of its last run, once that has ended.
  std::optional<UserId> cancelled_by;

  ROTA_FIELDS(id, key, owner, spec, default_memory_per_cpu, state, hold, attempt, submitted,
              eligible, promised, promised_at, start, end, nodes, unreported, fate, exit, usage,
              changes, withdrawn_promises, unmet, not_before, array, task, last_request,
              fate_ordered, submit_node, kill_grace, overhead, pseudo_user, owner_groups, terms,
              cut, checkpoints, spent, charged, steps, cancelled_by)

  RunKey run() const { return {id, attempt}; }
  // The job under whose id the payload is stored.
  JobId payload_id() const { return task ? task->array : id; }
};

// "812", or "812_3" for a task.
std::string job_label(const Job& job);
// The limit of its present or next run: with quanta, that of one slice.
Duration run_limit(const Job& job);
// When a job that has started must end.
Time run_deadline(const Job& job);
std::string application_of(const JobSpec& spec);

}  // namespace rota
