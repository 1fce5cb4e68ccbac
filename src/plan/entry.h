// The planner's own record of a job and of a user.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "model/job.h"
#include "plan/calendar.h"

namespace rota::plan {

enum class Stage : std::uint8_t {
  Parked,     // The nodes that are up cannot run it, so no pass looks at it.
  Unplanned,  // It has no place in the calendar, and starts when it finds a gap.
  Planned,    // It has a place, no later than its promise.
  Running,
};

// A user has several accounts, so that jobs which wait for one thing do not stand before others.
enum class Purse : std::uint8_t { Plain, Urgent, Gaps };

struct AccountKey {
  UserId user{};
  Purse purse{};
  ClosureId reservation = kNoClosure;

  auto operator<=>(const AccountKey&) const = default;
};

struct Account;

struct Entry {
  JobId job{};
  Account* account = nullptr;
  std::int64_t priority = 0;
  Time eligible{};
  Duration limit{};
  Claim claim;
  Stage stage = Stage::Parked;
  Booking booking;   // If Planned or Running.
  Time sort_time{};  // Where it stands in its index: the planned start, or a running slot's end.
  std::optional<Time> promise;
  Time forecast{};                // If Unplanned. kNever if it has no place before the nodes' end.
  std::int64_t work = 0;          // CPU-seconds, as counted against its account.
  std::vector<NodeShare> shares;  // If Running.
  std::uint32_t tried_in_round = 0;
  bool unsaved = false;  // Its booking has changed since take_bookings().

  bool gaps_only = false;

  Time start() const { return booking.slot.begin; }
  // A promise that it has, it keeps.
  bool waits_for_gap() const { return gaps_only && !promise; }
  std::int64_t rank() const;
};

// Size times limit, in CPU-seconds.
inline std::int64_t work_of(const Claim& claim, Duration limit) {
  return claim.least_cpus * std::chrono::ceil<std::chrono::seconds>(limit).count();
}

struct ByTime {
  bool operator()(const Entry* left, const Entry* right) const {
    return std::tie(left->sort_time, left->job) < std::tie(right->sort_time, right->job);
  }
};

// Of jobs that arrive at the same instant, time-shared ones go last, as in CRONO's queue.
struct ByPriority {
  static std::tuple<bool, std::int64_t, Time, bool, JobId> key(const Entry* entry) {
    const bool time_shared = entry->claim.demand.sharing == Sharing::TimeShared;
    return {entry->waits_for_gap(), -entry->rank(), entry->eligible, time_shared, entry->job};
  }
  bool operator()(const Entry* left, const Entry* right) const { return key(left) < key(right); }
};

using Schedule = std::set<Entry*, ByTime>;

// Unplanned jobs, in the order in which they are served.
struct Backlog {
  std::set<Entry*, ByPriority> entries;
  std::int64_t work = 0;
};

struct Account {
  AccountKey key;
  std::int64_t boost = 0;          // Added to its jobs' priorities.
  std::int64_t promised_work = 0;  // Of its Planned jobs.
  Backlog backlog;
  std::array<std::optional<Duration>, 2> last_runs;

  // The mean of the last two runs, capped by the limit. It orders jobs; safety rests on limits.
  Duration predict(Duration limit) const {
    if (!last_runs[0]) return limit;
    const Duration mean = (*last_runs[0] + last_runs[1].value_or(*last_runs[0])) / 2;
    return std::max(Duration{1}, std::min(limit, mean));
  }
  void record_run(Duration runtime) { last_runs = {runtime, last_runs[0]}; }
};

inline std::int64_t Entry::rank() const { return priority + account->boost; }

}  // namespace rota::plan
