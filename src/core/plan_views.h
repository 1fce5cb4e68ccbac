// What the plan looks like to a client. The work is linear in what is told, which has a limit.
#pragma once

#include <vector>

#include "core/cluster.h"
#include "model/plan_facts.h"

namespace rota::core {

// Who looks at the plan. It may be copied to another thread.
struct Onlooker {
  policy::Caller caller;
  bool public_jobs = false;
  bool anonymous = false;

  bool owns(UserId owner) const { return caller.vouched_for && caller.user.uid == owner; }
  // What a job of `owner` asks for.
  bool sees_requirements(UserId owner) const {
    return !anonymous && (public_jobs || caller.admin || owns(owner));
  }
};

// The nodes, the running jobs, and the planned jobs and reservations that begin before the range's
// end. A waiting job's place tells its size, so it has its id only for those who may see that.
PlanFacts present_facts(const Cluster& cluster, const Onlooker& onlooker, Interval range);
// Of those that are still in memory.
std::vector<JobName> names_of_jobs(const Cluster& cluster, const Onlooker& onlooker,
                                   const std::vector<JobId>& jobs);

}  // namespace rota::core
