// What is charged for runs. A charge is CPU time: the CPUs held, times how long they were held.
#pragma once

#include <string>
#include <vector>

#include "model/job.h"
#include "model/rules.h"
#include "model/zone.h"

namespace rota {

// A time-shared job holds one in `share` of a node's CPUs, so CPUs are counted in thousandths.
struct NodeCharge {
  NodeId node{};
  std::int64_t millicpus = 0;

  ROTA_FIELDS(node, millicpus)
};

// One attempt at one job, written once, in the commit that ends it.
struct RunRecord {
  RunKey run;
  std::optional<ArrayTask> task;
  UserId user{};
  std::string user_name;
  std::string project;  // May be empty.
  std::string queue;
  Time submitted{};
  Time eligible{};
  Interval held;  // From the start to the end.
  Duration limit{};
  std::vector<NodeCharge> nodes;
  Resources resources;  // On all nodes together.
  Usage usage;
  JobState fate{};  // Pending if the job was requeued.
  std::optional<ExitStatus> exit;

  ROTA_FIELDS(run, task, user, user_name, project, queue, submitted, eligible, held, limit, nodes,
              resources, usage, fate, exit)
};

std::int64_t millicpus_of(const std::vector<NodeCharge>& nodes);
// For the part of `held` that lies in `range`, to the millisecond below.
Duration charge_for(std::int64_t millicpus, Interval held, Interval range);

// The period that holds `time`.
Interval period_around(GrantPeriod kind, const Zone& zone, Time time);

struct PeriodCharge {
  Time begin{};
  Duration charge{};

  ROTA_FIELDS(begin, charge)
};

// The running totals that steer the plan, so that no decision has to read the history.
struct Balance {
  std::string project;  // Empty for a user's.
  UserId user{};
  // A project's, by GrantPeriod: what the runs that have ended used of the latest period. All kinds
  // are kept, so that a change of `per` counts the past too.
  std::vector<PeriodCharge> periods;
  Time warned_for = kNever;  // The beginning of the last period whose soft quota was signalled.
  Duration recent{};         // A user's usage for fair share, as it had decayed by `recent_at`.
  Time recent_at{};

  ROTA_FIELDS(project, user, periods, warned_for, recent, recent_at)
};

}  // namespace rota
