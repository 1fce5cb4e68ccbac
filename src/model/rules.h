// The parts of the configuration that say who may have what, in which order, and at what cost.
//
// A list of people holds users' names, names from [groups], Unix groups as @NAME, and "*".
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/time.h"
#include "model/week_hours.h"

namespace rota {

// [groups].
struct UserGroup {
  std::string name;
  std::vector<std::string> members;  // Users, and Unix groups as @NAME.
};

// [periods].
struct Period {
  std::string name;
  WeekHours hours;
};

// The most that one job or one reservation may have. Empty is no limit; 0 nodes is none at all.
struct Allowance {
  std::optional<std::int32_t> max_nodes;
  std::optional<Duration> max_time;

  bool operator==(const Allowance&) const = default;
  ROTA_FIELDS(max_nodes, max_time)
};

// [[rights]].
struct Right {
  std::string who;                    // One of a list of people.
  std::string during;                 // As it is written. Empty is the rest of the week.
  WeekHours hours;                    // What `during` stands for.
  std::vector<std::string> clusters;  // Empty is whichever reads the file.
  Allowance jobs;
  std::optional<Allowance> reserve;  // Empty allows no reservation.
  // Of one user at once. Only an entry with no `during` has them.
  std::optional<std::int32_t> max_running;
  std::optional<std::int32_t> max_queued;
  std::optional<std::int32_t> max_reservations;
};

struct Points {
  std::string name;
  std::int32_t points = 0;
};

// [priority]. A job's priority is the sum of its terms.
struct PrioritySettings {
  std::vector<Points> users;
  std::vector<Points> groups;  // From [groups], or @NAME. A user gets the highest of theirs.
  std::vector<Points> applications;
  std::int32_t size = 0;        // For a job as large as the cluster, and in proportion.
  std::int32_t age = 0;         // For each hour of being eligible.
  std::int32_t fair_share = 0;  // For a user who has used nothing of late.
  Duration half_life = std::chrono::days{7};  // Of the usage that fair share looks at.
};

// Calendar periods in the cluster's zone. A week begins on Monday.
enum class GrantPeriod : std::uint8_t { Day, Week, Month, Quarter, Year, Ever };
inline constexpr std::array<std::string_view, 6> kGrantPeriodNames{"day",     "week", "month",
                                                                   "quarter", "year", "ever"};

// [projects.NAME]. The three amounts are CPU time in each period.
struct Project {
  std::string name;
  std::string description;
  std::vector<std::string> members;  // A list of people.
  GrantPeriod per = GrantPeriod::Month;
  std::optional<Duration> grant;
  std::optional<Duration> soft_quota;
  std::optional<Duration> hard_quota;
};

// [accounting].
struct AccountingSettings {
  bool require_project = false;
  std::int32_t soft_signal = 23;  // URG, which does nothing to a program that does not catch it.
  std::int32_t hard_signal = 24;  // XCPU.
  Duration hard_interval = std::chrono::minutes{5};  // From that signal to the job's end.
};

// [notices].
struct NoticeSettings {
  bool terminal = true;     // Whether users may be told on their terminals.
  bool mail = true;         // Likewise by mail.
  std::string mail_domain;  // For a job that names no address. Empty leaves the name bare.
  std::string script;       // On the controller. It hears of every job.
};

}  // namespace rota
