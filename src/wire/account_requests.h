// The requests about projects, usage and old history, and their answers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/ledger.h"

namespace rota::wire {

// Answered by a ProjectList.
struct ProjectsRequest {
  std::vector<std::string> names;  // Empty is all.
  bool mine = false;               // Only those that the caller is a member of.
  bool by_member = false;          // Fill in ProjectView::usage, which reads the ledger.
  bool with_shares = false;        // Fill in ProjectList::shares.
  ROTA_FIELDS(names, mine, by_member, with_shares)
};

struct MemberUsage {
  std::string name;
  Duration used{};
  ROTA_FIELDS(name, used)
};

struct ProjectView {
  std::string name;
  std::string description;
  bool redacted = false;             // The caller may see nothing of what follows.
  std::vector<std::string> members;  // Users, Unix groups as @NAME, and "*".
  GrantPeriod per = GrantPeriod::Month;
  Interval period;
  std::string first_day;  // Of the period, in the cluster's zone. Empty if it is for ever.
  std::string last_day;
  std::optional<Duration> grant;
  std::optional<Duration> soft_quota;
  std::optional<Duration> hard_quota;
  Duration used{};
  bool overdrawn = false;
  bool exhausted = false;          // It has used its hard quota.
  std::vector<MemberUsage> usage;  // Of those who ran something in the period, by name.
  ROTA_FIELDS(name, description, redacted, members, per, period, first_day, last_day, grant,
              soft_quota, hard_quota, used, overdrawn, exhausted, usage)
};

struct RecentUsage {
  UserId user{};
  Duration used{};
  ROTA_FIELDS(user, used)
};

// What fair share weighs: each user's charges, as they have decayed.
struct FairShares {
  std::vector<RecentUsage> users;  // Those whom the caller may see.
  std::uint32_t sharers = 0;       // All who have any usage.
  Duration total{};
  ROTA_FIELDS(users, sharers, total)
};

struct ProjectList {
  std::vector<ProjectView> projects;
  std::uint32_t on_site = 0;  // How many projects there are in all.
  std::int32_t soft_signal = 0;
  std::int32_t hard_signal = 0;
  Duration hard_interval{};
  std::optional<FairShares> shares;  // Empty on a site without fair share.
  ROTA_FIELDS(projects, on_site, soft_signal, hard_signal, hard_interval, shares)
};

// Answered by a Report.
struct ReportRequest {
  JobFilter filter;
  std::optional<Time> since;  // Empty is the start of the first run.
  std::optional<Time> until;  // Empty is now, and so is any later time.
  Grouping by = Grouping::Project;
  bool this_month = false;  // In place of `since`: the start of the month that the range ends in.
  ROTA_FIELDS(filter, since, until, by, this_month)
};

struct Report {
  UsageReport usage;
  ROTA_FIELDS(usage)
};

// Answered by a RunPage: the ended runs that have a part in the range, in the order of their keys.
struct RunsRequest {
  JobFilter filter;
  std::optional<Time> since;
  std::optional<Time> until;
  std::string part;  // Empty, or a RunPage's `next`.
  ROTA_FIELDS(filter, since, until, part)
};

struct RunPage {
  std::vector<LedgerEntry> runs;
  std::string next;                 // Empty on the last page.
  std::vector<NodeCapacity> nodes;  // On the first page, by id.
  bool withheld = false;            // There may be runs that the caller may not see.
  ROTA_FIELDS(runs, next, nodes, withheld)
};

// A job as it was read for an archive. It is removed only if it is still the same.
struct ArchivedJob {
  JobId id{};
  std::int64_t digest = 0;
  ROTA_FIELDS(id, digest)
};

// For admins. Answered by an ArchiveReport. The client reads every part and makes its file safe,
// and only then asks to remove what that holds.
struct ArchiveRequest {
  enum class Step : std::uint8_t { Read, Remove, Ask };

  Step step = Step::Read;  // Anyone may Ask, which is for ArchiveReport::archived_until.
  Time until{};
  JobId after{};                  // To read: 0, or an ArchiveReport's `next`.
  std::vector<ArchivedJob> jobs;  // To remove.
  std::string file;               // For the admins' log.
  ROTA_FIELDS(step, until, after, jobs, file)
};

struct ArchiveReport {
  std::vector<JobView> jobs;
  std::vector<ArchivedJob> receipts;  // One for each of `jobs`.
  std::vector<LedgerEntry> runs;      // Theirs.
  std::optional<JobId> next;
  std::vector<NodeCapacity> nodes;  // With the first part, by id.
  std::string cluster;
  std::uint64_t kept = 0;  // Jobs that are old enough, but that a live job or array needs.
  std::uint64_t removed = 0;
  std::optional<Time> archived_until;  // Jobs that ended before this may be missing from the store.
  ROTA_FIELDS(jobs, receipts, runs, next, nodes, cluster, kept, removed, archived_until)
};

}  // namespace rota::wire
