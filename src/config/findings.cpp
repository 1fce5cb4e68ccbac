#include "config/findings.h"

#include <algorithm>
#include <set>

#include "config/reviewer.h"
#include "model/host_list.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::config {
namespace {

using NameSet = std::set<std::string_view>;

// A letter more, less, wrong or swapped. Digits count people, as in student1, and are no slips.
bool is_slip_of(const std::string& typed, const std::string& meant) {
  constexpr std::size_t kShortestTelling = 4;
  std::string one = lower_case(typed);
  std::string other = lower_case(meant);
  if (one == other) return true;
  if (meant.size() < kShortestTelling) return false;
  const auto same = std::ranges::mismatch(one, other).in1 - one.begin();
  one.erase(one.begin(), one.begin() + same);
  other.erase(other.begin(), other.begin() + same);
  while (!one.empty() && !other.empty() && one.back() == other.back()) {
    one.pop_back();
    other.pop_back();
  }
  if (std::ranges::any_of(one + other, is_digit)) return false;
  return (one.size() <= 1 && other.size() <= 1) ||
         (one.size() == 2 && other == std::string{one[1], one[0]});
}

void review_points(Reviewer& reviewer, const NameSet& groups) {
  const Settings& settings = reviewer.settings;
  for (const Points& entry : settings.priority.users) {
    if (!entry.name.starts_with('@') && !groups.contains(entry.name)) continue;
    reviewer.warn("priority.users." + entry.name,
                  compose("{} is a group; move it to [priority.groups]", entry.name));
  }
  for (const Points& entry : settings.priority.groups) {
    if (entry.name.starts_with('@') || groups.contains(entry.name)) continue;
    const auto nearest = nearest_word(entry.name, {groups.begin(), groups.end()});
    reviewer.warn("priority.groups." + entry.name,
                  compose("there is no group {}; {}", entry.name,
                          nearest ? compose("did you mean {}?", *nearest)
                                  : R"(add it to [groups], or write "@NAME" for a Unix group)"));
  }
}

void review_people(Reviewer& reviewer) {
  const Settings& settings = reviewer.settings;
  NameSet groups;
  NameSet members;
  NameSet used;
  for (const UserGroup& group : settings.groups) {
    groups.insert(group.name);
    members.insert(group.members.begin(), group.members.end());
  }
  const auto look_at = [&](const std::string& path, const std::string& name) {
    if (!used.insert(name).second || groups.contains(name) || members.contains(name)) return;
    for (const UserGroup& group : settings.groups) {
      if (name.starts_with('@') || !is_slip_of(name, group.name)) continue;
      used.insert(group.name);
      return reviewer.warn(path, compose("{} is no group, so it is taken for a user; did you mean "
                                         "{}? If it is a user, list it in a group",
                                         name, group.name));
    }
  };
  for (std::size_t index = 0; index < settings.rights.size(); ++index) {
    look_at(compose("rights.{}.who", index), settings.rights[index].who);
  }
  for (const QueueSettings& queue : settings.queues) {
    for (const std::string& name : queue.who) look_at(compose("queues.{}.who", queue.name), name);
  }
  for (const Project& project : settings.projects) {
    const std::string path = compose("projects.{}.members", project.name);
    for (const std::string& name : project.members) look_at(path, name);
  }
  for (const Points& entry : settings.priority.groups) used.insert(entry.name);
  review_points(reviewer, groups);
  for (const UserGroup& group : settings.groups) {
    const std::string path = "groups." + group.name;
    if (group.members.empty()) {
      reviewer.warn(path, compose("the group {} is empty; add members, or remove it", group.name));
    } else if (!used.contains(group.name)) {
      reviewer.note(path, compose("no rule names the group {}; use it, or remove it", group.name));
    }
  }
}

void review_periods(Reviewer& reviewer) {
  const Settings& settings = reviewer.settings;
  std::vector<std::string> users;  // The keys that may name a period.
  users.reserve(settings.rights.size());
  for (std::size_t index = 0; index < settings.rights.size(); ++index) {
    users.push_back(compose("rights.{}.during.", index));
  }
  for (const QueueSettings& queue : settings.queues) {
    users.push_back(compose("queues.{}.hours.", queue.name));
  }
  for (const Period& period : settings.periods)
    users.push_back(compose("periods.{}.", period.name));
  NameSet used;
  for (const std::string& key : users) {
    for (auto line = settings.lines.lower_bound(key);
         line != settings.lines.end() && line->first.starts_with(key); ++line) {
      used.insert(std::string_view{line->first}.substr(key.size()));
    }
  }
  for (const Period& period : settings.periods) {
    if (used.contains(period.name)) continue;
    reviewer.warn(
        "periods." + period.name,
        compose("nothing uses the period {}; name it in `during` or `hours`, or remove it",
                period.name));
  }
}

void review_queue(Reviewer& reviewer, const QueueSettings& queue, const NameSet& nodes) {
  const std::string path = compose("queues.{}.", queue.name);
  const Duration longest = longest_stretch(queue.hours.empty() ? whole_week() : queue.hours);
  for (const auto& [key, time] : {std::pair{"default_time", queue.default_time},
                                  std::pair{"max_time", queue.max_time.value_or(longest)}}) {
    if (time <= longest) continue;
    reviewer.warn(path + key,
                  compose(R"(a job of {0}, the {1} of {2}, fits in none of its hours, which last )"
                          R"({3} at most; write {1} = "{3}", or widen them)",
                          format_duration(time), key, queue.name, format_duration(longest)));
  }
  std::vector<std::string> unknown = queue.nodes;
  std::erase_if(unknown, [&nodes](const std::string& name) { return nodes.contains(name); });
  if (!nodes.empty() && !unknown.empty()) {
    reviewer.warn(path + "nodes",
                  compose("no [[nodes]] names {}; correct the list, or add them there",
                          format_host_list(unknown)));
  }
  if (queue.max_nodes && queue.max_running_nodes && *queue.max_nodes > *queue.max_running_nodes) {
    reviewer.warn(path + "max_nodes",
                  compose("no job of {} can run, since max_running_nodes is {}; lower max_nodes",
                          counted(*queue.max_nodes, "node"), *queue.max_running_nodes));
  }
  const std::vector<NodeSettings>& groups = reviewer.settings.nodes;
  const auto too_large = [&queue](const NodeSettings& group) {
    return group.cpus > queue.max_cpus;
  };
  if (queue.whole_nodes && queue.max_cpus && !groups.empty() &&
      std::ranges::all_of(groups, too_large)) {
    reviewer.warn(path + "max_cpus",
                  compose("{} gives whole nodes, and each has more than {}; raise max_cpus",
                          queue.name, counted(*queue.max_cpus, "CPU")));
  }
  const auto yields = [](const QueueSettings& other) {
    return !other.urgent && other.preemptible.value_or(true);
  };
  if (queue.urgent && std::ranges::none_of(reviewer.settings.queues, yields)) {
    reviewer.warn(path + "urgent",
                  compose("{} is urgent, but no queue has jobs that it may preempt; add one, or "
                          "remove this line",
                          queue.name));
  }
}

void review_priority(Reviewer& reviewer) {
  const Settings& settings = reviewer.settings;
  const PrioritySettings& terms = settings.priority;
  if (terms.fair_share == 0 && settings.lines.contains("priority.half_life")) {
    reviewer.warn("priority.half_life",
                  "half_life does nothing without fair_share; give that points, or remove this");
  }
  const Policy policy = settings.planner.policy;
  if (policy != Policy::Fifo && policy != Policy::Easy) return;
  const std::string message = compose(
      R"(the policy {} takes jobs as they come, and ignores priorities; choose "promise" or )"
      R"("priority", or remove this)",
      policy_name(policy));
  if (terms.size != 0 || terms.age != 0 || terms.fair_share != 0 || !terms.users.empty() ||
      !terms.groups.empty() || !terms.applications.empty()) {
    reviewer.warn("priority", message);
  }
  for (const QueueSettings& queue : settings.queues) {
    if (queue.priority != 0) reviewer.warn(compose("queues.{}.priority", queue.name), message);
  }
}

void review_projects(Reviewer& reviewer) {
  const Settings& settings = reviewer.settings;
  for (const Project& project : settings.projects) {
    const std::string path = "projects." + project.name;
    if (project.members.empty()) {
      reviewer.warn(path + ".members",
                    compose(R"(nobody can use the project {}; add members = ["ann"], or remove it)",
                            project.name));
    }
    if (project.grant && project.hard_quota && *project.hard_quota < *project.grant) {
      reviewer.warn(path + ".quota.hard",
                    compose("the hard quota of {} is below its grant, which it can then never use "
                            "up; raise the quota, or lower the grant",
                            project.name));
    }
  }
  if (settings.accounting.require_project && settings.projects.empty()) {
    reviewer.warn("accounting.require_project",
                  "every job needs a project, but there is none; add one under [projects.NAME]");
  }
}

}  // namespace

std::vector<Finding> review(const Settings& settings) {
  Reviewer reviewer{settings};
  NameSet nodes;
  for (const NodeSettings& entry : settings.nodes) {
    nodes.insert(entry.names.begin(), entry.names.end());
  }
  for (const QueueSettings& queue : settings.queues) review_queue(reviewer, queue, nodes);
  review_people(reviewer);
  review_periods(reviewer);
  review_rights(reviewer);
  review_priority(reviewer);
  review_projects(reviewer);
  if (settings.test_mode) {
    reviewer.note("cluster.test_mode", "jobs run nothing in test mode; remove this to run them");
  }
  std::ranges::stable_sort(reviewer.findings, {}, &Finding::line);
  return std::move(reviewer.findings);
}

std::string format_finding(const std::string& file_name, const Finding& finding) {
  return compose("{}:{}: {}: {}", file_name, finding.line, finding.is_note ? "note" : "warning",
                 finding.message);
}

}  // namespace rota::config
