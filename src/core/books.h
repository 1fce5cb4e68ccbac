// The books: what each run is charged, and what follows for its project and its owner.
//
// A project past its grant is overdrawn until its period ends, and its jobs that have no promise
// yet run only in gaps. Past a quota, its running jobs are signalled.
#pragma once

#include "core/cluster.h"

namespace rota::core {

enum class Credit : std::uint8_t { Good, Overdrawn, Exhausted };  // The last is the hard quota.

struct ProjectStanding {
  Interval period;
  Duration used{};  // In that period, by the running jobs too.
  Credit credit = Credit::Good;
};

// What the running jobs of one project or user have run up: `sum` at `at`, growing by `millicpus`.
struct Accrual {
  Duration sum{};
  Time at{};
  std::int64_t millicpus = 0;
};

struct ProjectBook {
  Interval period;
  Accrual running;
  Credit credit = Credit::Good;
};

struct Books {
  std::map<std::string, ProjectBook> projects;  // Those of the configuration.
};

ProjectStanding standing_of(const Cluster& cluster, const Project& project);
// The record of a job that holds nodes, as if its run ended now.
RunRecord run_so_far(const Cluster& cluster, const Job& job);

}  // namespace rota::core
