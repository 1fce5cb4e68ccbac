// The books: what each run is charged, and what follows for its project.
//
// A project past its grant is overdrawn until its period ends, and its jobs that have no promise
// yet run only in gaps. Past a quota its running jobs are signalled. Past the hard one they are
// then ended, and its jobs that have no promise wait for the next period.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/cluster.h"

namespace rota::core {

enum class Credit : std::uint8_t { Good, Overdrawn, Exhausted };  // The last is the hard quota.

struct ProjectStanding {
  Interval period;
  Duration used{};  // In that period, by the running jobs too.
  Credit credit = Credit::Good;
};

struct ProjectBook {
  Interval period;
  Credit credit = Credit::Good;
  // What its running jobs have used of the period is `running` at `running_at`, in CPU
  // milliseconds, and grows by `millicpus`.
  double running = 0;
  Time running_at{};
  std::int64_t millicpus = 0;
};

struct OpenRun {
  UserId user{};
  Time start{};
  std::int64_t millicpus = 0;
};

// None of it is stored: it follows from the balances and the running jobs.
struct Books {
  std::map<std::string, ProjectBook> projects;  // Those of the configuration.
  std::unordered_map<JobId, OpenRun> open;      // On a site with projects or fair share.
  std::map<std::pair<std::string, UserId>, std::int64_t> balance_ids;
  Time due = kNever;  // No project's credit changes before.

  std::map<UserId, std::int64_t> fair_shares;  // In points. Those who are missing have them all.
  Time shares_made{};
  Time shares_due = kNever;
};

// After a recovery or a reload, and before any job is given to the planner.
void open_books(Cluster& cluster);
// For a job that has been given its nodes, or whose start has moved.
void open_run(Cluster& cluster, const Job& job);
// For a job whose run is over, and whose `end` says when. Charges it, and appends its record.
void close_run(Cluster& cluster, Job& job, JobState fate);
// When Books::due has come.
void review_books(Cluster& cluster);

const ProjectBook* find_book(const Cluster& cluster, const std::string& project);
ProjectStanding standing_of(const Cluster& cluster, const Project& project);
// Refuses a job that could never run, and tells of one that must wait.
Result<void> check_credit(const Cluster& cluster, const std::string& project,
                          std::vector<std::string>& remarks);
// The record of a job that holds nodes, as if its run ended now.
RunRecord run_so_far(const Cluster& cluster, const Job& job);
// A project's, or with no name a user's. Makes it if there is none.
Balance& edit_balance(Cluster& cluster, const std::string& project, UserId user = {});

}  // namespace rota::core
