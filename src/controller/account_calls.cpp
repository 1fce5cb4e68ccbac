#include "controller/account_calls.h"

#include <algorithm>
#include <cmath>

#include "controller/ledger_scan.h"
#include "core/books.h"
#include "core/fair_share.h"
#include "model/codec.h"
#include "model/tally.h"
#include "model/text.h"
#include "model/time_text.h"
#include "model/timetable.h"
#include "policy/people.h"

namespace rota::controller {
namespace {

constexpr std::size_t kMostFilterTerms = 1000;
constexpr std::size_t kRunPageBytes = std::size_t{1} << 20U;

bool is_in_project(const Settings& settings, const policy::Caller& caller, const Project& project) {
  return policy::among(settings, project.members, {caller.user.name, caller.groups});
}

Sight sight_of(const Settings& settings, const policy::Caller& caller) {
  Sight sight{caller.admin || settings.site.public_jobs, caller.user.uid};
  for (const Project& project : settings.projects) {
    if (is_in_project(settings, caller, project)) sight.projects.insert(project.name);
  }
  return sight;
}

// Whether the sum of what it selects could tell of a person, a project or a job.
bool singles_out(const JobFilter& filter) {
  return !filter.users.empty() || !filter.projects.empty() || !filter.names.empty() ||
         !filter.refs.empty();
}

bool stays_in_sight(const JobFilter& filter, const Sight& sight, const User& caller) {
  const auto is_own = [&sight](const std::string& name) { return sight.projects.contains(name); };
  return sight.everything || filter.mine || filter.users == std::vector{caller.name} ||
         (!filter.projects.empty() && std::ranges::all_of(filter.projects, is_own));
}

Result<void> check_run_filter(const JobFilter& filter) {
  if (std::max({filter.refs.size(), filter.names.size(), filter.users.size(), filter.states.size(),
                filter.queues.size(), filter.projects.size()}) > kMostFilterTerms) {
    return fail("a report can name at most {} jobs, or things of any other kind; name fewer",
                kMostFilterTerms);
  }
  for (const JobRef& ref : filter.refs) {
    if (!ref.tasks || ref.tasks->well_formed()) continue;
    return fail("the tasks named for job {} are not a valid set", number(ref.id));
  }
  return {};
}

// No run is older than 1970, and so no report has more days than fit in an answer.
Result<Interval> report_range(std::optional<Time> since, std::optional<Time> until, Time now) {
  const Time end = std::clamp(until.value_or(now), Time{}, now);
  if (!since) return Interval{kAllTime.begin, end};
  if (*since <= end) return Interval{std::max(*since, Time{}), end};
  return fail("the range begins at {}, which is {}; give an earlier --since",
              format_rfc3339(*since), *since > now ? "in the future" : "after its end");
}

std::vector<std::string> people_of(const Settings& settings, const Project& project) {
  std::vector<std::string> people;
  for (const std::string& member : project.members) {
    const UserGroup* group = policy::find_group(settings, member);
    if (group == nullptr) {
      people.push_back(member);
    } else {
      people.insert(people.end(), group->members.begin(), group->members.end());
    }
  }
  return people;
}

wire::ProjectView view_of_project(const core::Cluster& cluster, const Project& project,
                                  const Sight& sight) {
  wire::ProjectView view{project.name, project.description};
  view.redacted = !sight.everything && !sight.projects.contains(project.name);
  if (view.redacted) return view;
  const core::ProjectStanding standing = core::standing_of(cluster, project);
  view.members = people_of(cluster.settings, project);
  view.per = project.per;
  view.period = standing.period;
  if (project.per != GrantPeriod::Ever) {
    view.first_day = day_text(*cluster.settings.zone, standing.period.begin);
    view.last_day = day_text(*cluster.settings.zone, standing.period.end - Duration{1});
  }
  view.grant = project.grant;
  view.soft_quota = project.soft_quota;
  view.hard_quota = project.hard_quota;
  view.used = standing.used;
  view.overdrawn = standing.credit != core::Credit::Good;
  view.exhausted = standing.credit == core::Credit::Exhausted;
  return view;
}

std::optional<wire::FairShares> shares_in_sight(const core::Cluster& cluster, const Sight& sight) {
  if (!core::shares_fairly(cluster.settings)) return std::nullopt;
  wire::FairShares shares;
  for (const auto& [user, usage] : core::recent_usage(cluster)) {
    const Duration used{std::llround(usage)};
    ++shares.sharers;
    shares.total += used;
    if (sight.everything || user == sight.user) shares.users.push_back({user, used});
  }
  return shares;
}

Result<void> check_project_names(const Settings& settings, const std::vector<std::string>& names) {
  std::vector<std::string> known;
  known.reserve(settings.projects.size());
  for (const Project& project : settings.projects) known.push_back(project.name);
  for (const std::string& name : names) {
    if (std::ranges::find(known, name) != known.end()) continue;
    return fail(ErrorKind::NotFound, "there is no project {}{}", in_quotes(name),
                known.empty() ? "; this cluster has none" : suggestion(name, known));
  }
  return {};
}

// What each member has used of each project's own period.
class MemberSums {
 public:
  MemberSums(const core::Cluster& cluster, wire::ProjectList list)
      : list_(std::move(list)), now_(cluster.now), scan_(cluster, {earliest(), now_}) {
    for (const wire::ProjectView& view : list_.projects) {
      if (!view.redacted) sums_[view.name].range = {view.period.begin, now_};
    }
  }

  Result<bool> advance(store::Database& database) {
    return scan_.advance(database, [this](const LedgerEntry& entry) {
      const RunRecord& run = entry.record;
      const auto found = sums_.find(run.project);
      if (found == sums_.end() || !has_part_in(run.held, found->second.range)) return;
      found->second.users[run.user_name] +=
          charge_for(millicpus_of(run.nodes), run.held, found->second.range);
    });
  }

  wire::ProjectList take() {
    for (wire::ProjectView& view : list_.projects) {
      for (const auto& [name, used] : sums_[view.name].users) view.usage.push_back({name, used});
    }
    return std::move(list_);
  }

 private:
  struct Sums {
    Interval range;
    std::map<std::string, Duration> users;
  };

  Time earliest() const {
    Time begin = now_;
    for (const wire::ProjectView& view : list_.projects) {
      if (!view.redacted) begin = std::min(begin, view.period.begin);
    }
    return begin;
  }

  wire::ProjectList list_;
  Time now_;
  LedgerScan scan_;
  std::unordered_map<std::string, Sums> sums_;
};

struct UsageSums {
  JobFilter filter;
  Sight sight;
  LedgerScan scan;
  Tally tally;
  UsageReport report;

  Result<bool> advance(store::Database& database) {
    const bool only_in_sight = singles_out(filter);
    Result<bool> done = scan.advance(database, [&](const LedgerEntry& entry) {
      if (!matches_run(filter, entry, sight.user)) return;
      const bool named = sight.covers(entry.record);
      if (named || !only_in_sight) tally.add(entry.record, named);
    });
    if (done.value_or(false)) report = tally.finish();
    return done;
  }
};

// What a RunPage's `next` holds. A forged one gives only runs that the caller may have anyway.
struct RunsPosition {
  Interval range;
  store::LedgerWalk walk;
  ROTA_FIELDS(range, walk)
};

struct RunGathering {
  JobFilter filter;
  Sight sight;
  RunsPosition position;
  bool begun = false;
  wire::RunPage page;

  Result<bool> advance(store::Database& database) {
    if (!begun) {
      const Result<store::LedgerWalk> walk = store::begin_ledger_walk(database, position.range);
      if (!walk) return pass_on(walk);
      position.walk = *walk;
    }
    std::size_t bytes = 0;
    const auto gather = [&](const std::vector<LedgerEntry>& entries) {
      for (const LedgerEntry& entry : entries) {
        if (!has_part_in(entry.record.held, position.range) || !sight.covers(entry.record) ||
            !matches_run(filter, entry, sight.user)) {
          continue;
        }
        page.runs.push_back(entry);
        bytes += sizeof entry + entry.name.size() + sizeof(NodeCharge) * entry.record.nodes.size();
      }
      return bytes < kRunPageBytes ? store::Next::Continue : store::Next::Stop;
    };
    return store::walk_ledger(database, position.range, position.walk, gather).map([this] {
      if (!position.walk.done()) page.next = codec::encode(position);
      return true;
    });
  }
};

}  // namespace

std::vector<NodeCapacity> node_capacities(const core::Cluster& cluster) {
  std::vector<NodeCapacity> nodes;
  nodes.reserve(cluster.nodes.size());
  for (const core::NodeStatus& node : cluster.nodes) {
    const Node& record = node.record;
    const Resources& counted = record.removed ? record.detected : node.planned.resources;
    nodes.push_back({record.name, counted.cpus, record.removed});
  }
  return nodes;
}

Answer AccountCalls::handle(const Origin& origin, const wire::ProjectsRequest& request) {
  core::Cluster& cluster = state_.cluster;
  cluster.advance(state_.now());
  const Settings& settings = cluster.settings;
  if (const auto known = check_project_names(settings, request.names); !known) {
    return pass_on(known);
  }
  const Sight sight = sight_of(settings, origin.caller);
  wire::ProjectList list{.on_site = static_cast<std::uint32_t>(settings.projects.size()),
                         .soft_signal = settings.accounting.soft_signal,
                         .hard_signal = settings.accounting.hard_signal,
                         .hard_interval = settings.accounting.hard_interval};
  if (request.with_shares) list.shares = shares_in_sight(cluster, sight);
  const std::set<std::string> names(request.names.begin(), request.names.end());
  for (const Project& project : settings.projects) {
    if (request.mine && !sight.projects.contains(project.name)) continue;
    if (!names.empty() && !names.contains(project.name)) continue;
    list.projects.push_back(view_of_project(cluster, project, sight));
  }
  std::ranges::sort(list.projects, {}, &wire::ProjectView::name);
  if (!request.by_member || list.projects.empty()) return list;
  const auto sums = std::make_shared<MemberSums>(cluster, std::move(list));
  return reads_.add(origin, {[sums](store::Database& database) { return sums->advance(database); },
                             [sums]() -> Answer { return sums->take(); }});
}

Answer AccountCalls::handle(const Origin& origin, const wire::ReportRequest& request) {
  core::Cluster& cluster = state_.cluster;
  cluster.advance(state_.now());
  if (request.by > Grouping::Month) return fail("this controller has no such kind of report");
  Result<Interval> range = check_run_filter(request.filter).and_then([&] {
    return report_range(request.since, request.until, cluster.now);
  });
  if (!range) return pass_on(range);
  const std::shared_ptr<const Zone>& zone = cluster.settings.zone;
  if (request.this_month) {
    range->begin = period_around(GrantPeriod::Month, *zone, range->end - Duration{1}).begin;
  }
  const Sight sight = sight_of(cluster.settings, origin.caller);
  const bool withheld =
      singles_out(request.filter) && !stays_in_sight(request.filter, sight, origin.caller.user);
  const auto sums = std::make_shared<UsageSums>(
      UsageSums{request.filter, sight, LedgerScan{cluster, *range},
                Tally{*range, request.by, zone, node_capacities(cluster)}});
  return reads_.add(origin, {[sums](store::Database& database) { return sums->advance(database); },
                             [sums, withheld]() -> Answer {
                               sums->report.withheld = withheld;
                               return wire::Report{std::move(sums->report)};
                             }});
}

Answer AccountCalls::handle(const Origin& origin, const wire::RunsRequest& request) {
  core::Cluster& cluster = state_.cluster;
  cluster.advance(state_.now());
  const Result<Interval> range = check_run_filter(request.filter).and_then([&] {
    return report_range(request.since, request.until, cluster.now);
  });
  if (!range) return pass_on(range);
  const bool begun = !request.part.empty();
  const Result<RunsPosition> position =
      begun ? codec::decode<RunsPosition>(request.part) : RunsPosition{*range};
  if (!position) return fail("the position in the listing is damaged; start the listing again");
  const auto gathering = std::make_shared<RunGathering>(
      RunGathering{request.filter, sight_of(cluster.settings, origin.caller), *position, begun});
  gathering->page.withheld = !stays_in_sight(request.filter, gathering->sight, origin.caller.user);
  if (!begun) gathering->page.nodes = node_capacities(cluster);
  return reads_.add(
      origin, {[gathering](store::Database& database) { return gathering->advance(database); },
               [gathering]() -> Answer { return std::move(gathering->page); }});
}

}  // namespace rota::controller
