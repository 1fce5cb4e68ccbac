// Cluster: all that the controller knows, as plain state. It has no clock, disk, socket or thread.
//
// An event is a free function in a file named for its subject (submit.h, control.h, runs.h,
// nodes.h, marks.h, tick.h and others). It takes the cluster and the time, changes records and
// appends effects. The driver then stores take_changes() and, only after that, carries out the
// effects.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/effects.h"
#include "core/job_table.h"
#include "core/register.h"
#include "model/records.h"
#include "model/settings.h"
#include "plan/planner.h"
#include "policy/rights.h"

namespace rota::core {

struct NodeStatus {
  Node record;
  plan::PlanNode planned;  // With the configuration applied.
  bool connected = false;
  Time give_up_at = kNever;   // While its agent is away: when it counts as down.
  std::vector<JobId> jobs;    // Those whose report it owes.
  std::vector<JobId> unsent;  // Of those, the ones that started while its agent was away.
  std::set<RunKey> strays;    // Runs that were given up for dead but live. It takes no work.
  std::set<JobId> stuck;      // Jobs that have outlived their cleanup here. Likewise.
  Time idle_since{};          // If it has no jobs.
  std::optional<NodeLoad> load;
};

// When a run must be over. These are not stored: they count on the controller's clock having run
// evenly since the launch, which it cannot know across a restart.
struct RunClock {
  Time dead_by{};   // The supervisors have killed it by then, whatever the network does.
  Time clean_by{};  // A node that has not reported by then is stuck.
};

struct Absences;   // In core/absences.h.
struct Activity;   // In core/activity.h.
struct Borrowing;  // In core/allocations.h.
struct Books;      // In core/books.h.

// How many of a live array's tasks are jobs that have not ended.
struct ArrayCounts {
  std::uint32_t waiting = 0;
  std::uint32_t running = 0;
};

struct Cluster {
  explicit Cluster(Settings configuration);

  Settings settings;  // With each list of node names sorted.
  plan::Planner planner;
  Time now = Time{-kNever.time_since_epoch()};
  // After a restart, nothing is planned until the nodes have said what happened meanwhile.
  std::optional<Time> recovering_until;
  std::vector<JobId> postponed;  // Jobs that became eligible during the recovery.

  JobTable jobs;
  std::unordered_map<JobId, ArrayCounts> arrays;
  std::set<JobId> hungry_arrays;  // Those that may have tasks to bring forth.
  std::unordered_map<JobId, std::set<JobId>> dependents;
  std::map<std::pair<UserId, std::string>, std::set<JobId>> namesakes;  // Live jobs, for singleton.
  std::deque<JobId> to_review;  // Waiting jobs that may have become eligible, or hopeless.

  std::unordered_map<JobId, RunClock> run_clocks;  // Of the jobs that hold nodes.
  std::set<std::pair<Time, JobId>> cleanup_deadlines;

  std::vector<NodeStatus> nodes;  // By id.
  std::map<std::string, NodeId> node_ids;
  std::set<std::pair<Time, NodeId>> awaited_nodes;  // Away but not down, by `give_up_at`.
  std::set<NodeId> lost_nodes;                      // Down, and they may still owe reports.
  Time returns_by{};               // After a restart, nodes may take until then to connect again.
  std::set<NodeId> suspect_nodes;  // Ill, but not yet for long.
  std::set<NodeId> unsaved_nodes;
  std::optional<Mebibytes> least_memory_per_cpu;  // A cache.

  std::int64_t cpus_in_all = 0;          // Of the nodes that are down, too.
  std::map<UserId, JobId> pseudo_users;  // Who had each last; that job may have ended.
  std::set<std::string>
      limit_counters;  // Those of core/limits.h that the planner has been told of.
  // How many jobs wait, by queue and user. Tasks that are not jobs yet are not among them.
  std::map<std::string, std::map<UserId, std::int64_t>> waiting_counts;
  std::set<JobId> urgent_jobs;   // Those that are eligible, and some that were.
  Time preemption_due = kNever;  // When they may have a chance that they have not tried.

  Register<Reservation> reservations;
  std::map<std::int64_t, std::shared_ptr<const Timetable>> reserved_times;  // By the same ids.
  Register<Balance> balances;
  Register<Message> messages;
  std::shared_ptr<Books> books;        // Never null.
  std::shared_ptr<Absences> absences;  // Likewise.
  std::shared_ptr<Activity> activity;  // Likewise.

  std::shared_ptr<Borrowing> borrowing;  // Null unless the nodes come from allocations.

  Effects effects;
  std::vector<AuditEntry> unsaved_audit;
  std::vector<RunRecord> unsaved_runs;

  NodeStatus& node(NodeId id) { return nodes[number(id)]; }
  const NodeStatus& node(NodeId id) const { return nodes[number(id)]; }
  // The wall clock may step back; the cluster's does not.
  void advance(Time time) { now = std::max(now, time); }
  void take_settings(Settings configuration);
  Effects take_effects() { return std::exchange(effects, {}); }
  // Ends every reference to a waiting job.
  Records take_changes();
  void audit(const policy::Caller& admin, std::string action) {
    unsaved_audit.push_back({now, admin.user.name, admin.host, std::move(action)});
  }
};

// Takes up what load() of the store gave. Comes before any other event, also on a first start.
void recover(Cluster& cluster, Records stored, Time now);

}  // namespace rota::core
