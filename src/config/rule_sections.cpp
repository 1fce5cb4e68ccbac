#include "config/rule_sections.h"

#include <array>

#include "config/rule_values.h"
#include "config/site_values.h"
#include "config/tables.h"

namespace rota::config {
namespace {

constexpr std::size_t kMostRights = 2000;
constexpr std::size_t kMostPeriods = 1000;

// A table that is a key's value. Its errors get their line from that key.
template <typename Target, std::size_t Count>
Result<void> read_inner(const Value& value, std::string_view example,
                        const std::array<Key<Target>, Count>& keys, Target& target) {
  const toml::table* table = value.as_table();
  if (table == nullptr) return fail("it must be written as {}", example);
  for (const toml::key* key : in_file_order(*table)) {
    const auto* known = std::ranges::find(keys, key->str(), &Key<Target>::name);
    if (known == keys.end()) {
      std::vector<std::string> names;
      names.reserve(Count);
      for (const Key<Target>& other : keys) names.emplace_back(other.name);
      return fail("it has no key {}{}", in_quotes(key->str()), suggestion(key->str(), names));
    }
    if (const auto read = known->read(*table->get(key->str()), target); !read) {
      return fail("{}: {}", key->str(), read.error().message);
    }
  }
  return {};
}

constexpr auto kAllowance = std::to_array<Key<Allowance>>({
    {"max_nodes", [](auto& value, auto& to) { return set(to.max_nodes, read_count(value, 0)); }},
    {"max_time", [](auto& value, auto& to) { return set(to.max_time, read_limit(value)); }},
});

Result<void> read_reserve(const Value& value, Right& right) {
  if (const auto* flag = value.as_boolean()) {
    if (flag->get()) right.reserve.emplace();
    return {};
  }
  return read_inner(value, R"({ max_nodes = 8, max_time = "3h" }, true or false)", kAllowance,
                    right.reserve.emplace());
}

Result<void> read_during(const Value& value, Right& right) {
  return read_hours_words(value).map(
      [&right](const std::vector<std::string>& words) { right.during = join(words, "; "); });
}

constexpr auto kRight = std::to_array<Key<Right>>({
    {"who", [](auto& value, auto& to) { return set(to.who, read_person(value)); }},
    {"during", read_during},
    {"cluster", [](auto& value, auto& to) { return set(to.clusters, read_names(value)); }},
    {"max_nodes",
     [](auto& value, auto& to) { return set(to.jobs.max_nodes, read_count(value, 0)); }},
    {"max_time", [](auto& value, auto& to) { return set(to.jobs.max_time, read_limit(value)); }},
    {"reserve", read_reserve},
    {"max_running",
     [](auto& value, auto& to) { return set(to.max_running, read_count(value, 1)); }},
    {"max_queued", [](auto& value, auto& to) { return set(to.max_queued, read_count(value, 1)); }},
    {"max_reservations",
     [](auto& value, auto& to) { return set(to.max_reservations, read_count(value, 0)); }},
});

Result<void> finish_right(std::vector<Right>& all) {
  if (all.size() > kMostRights) {
    return fail("there may be {} [[rights]]; put users with equal rights in a group", kMostRights);
  }
  if (!all.back().who.empty()) return {};
  return fail(R"(these rights are nobody's; add a line such as who = "students", or who = "*")");
}

constexpr auto kPriority = std::to_array<Key<PrioritySettings>>({
    {"size", [](auto& value, auto& to) { return set(to.size, read_points(value)); }},
    {"age", [](auto& value, auto& to) { return set(to.age, read_points(value)); }},
    {"fair_share", [](auto& value, auto& to) { return set(to.fair_share, read_points(value)); }},
    {"half_life",
     [](auto& value, auto& to) { return set(to.half_life, read_duration(value, kSecond)); }},
    {"users", [](auto& value, auto& to) { return set(to.users, read_points_table(value)); }},
    {"groups", [](auto& value, auto& to) { return set(to.groups, read_points_table(value)); }},
    {"applications",
     [](auto& value, auto& to) { return set(to.applications, read_points_table(value)); }},
});

Result<void> read_per(const Value& value, ProjectEntry& entry) {
  const Result<GrantPeriod> per = read_grant_period(value);
  if (!per) return pass_on(per);
  if (std::exchange(entry.has_period, true) && *per != entry.project.per) {
    return fail(R"(a project's grant and quota share one period; write "{}" in both, or in one)",
                kGrantPeriodNames.at(static_cast<std::size_t>(entry.project.per)));
  }
  entry.project.per = *per;
  return {};
}

constexpr auto kGrant = std::to_array<Key<ProjectEntry>>({
    {"cpu_hours",
     [](auto& value, auto& to) { return set(to.project.grant, read_cpu_hours(value)); }},
    {"per", read_per},
});

constexpr auto kQuota = std::to_array<Key<ProjectEntry>>({
    {"soft",
     [](auto& value, auto& to) { return set(to.project.soft_quota, read_cpu_hours(value)); }},
    {"hard",
     [](auto& value, auto& to) { return set(to.project.hard_quota, read_cpu_hours(value)); }},
    {"per", read_per},
});

constexpr auto kProject = std::to_array<Key<ProjectEntry>>({
    {"members", [](auto& value, auto& to) { return set(to.project.members, read_people(value)); }},
    {"description",
     [](auto& value, auto& to) { return set(to.project.description, read_description(value)); }},
    {"grant",
     [](auto& value, auto& to) {
       return read_inner(value, R"({ cpu_hours = 1500, per = "month" })", kGrant, to);
     }},
    {"quota",
     [](auto& value, auto& to) {
       return read_inner(value, "{ soft = 1800, hard = 2000 }, in CPU-hours", kQuota, to);
     }},
});

constexpr auto kAccounting = std::to_array<Key<AccountingSettings>>({
    {"require_project",
     [](auto& value, auto& to) { return set(to.require_project, read_flag(value)); }},
    {"soft_signal", [](auto& value, auto& to) { return set(to.soft_signal, read_signal(value)); }},
    {"hard_signal", [](auto& value, auto& to) { return set(to.hard_signal, read_signal(value)); }},
    {"hard_interval",
     [](auto& value, auto& to) { return set(to.hard_interval, read_duration(value, kZero)); }},
});

constexpr auto kNotices = std::to_array<Key<NoticeSettings>>({
    {"terminal", [](auto& value, auto& to) { return set(to.terminal, read_flag(value)); }},
    {"mail", [](auto& value, auto& to) { return set(to.mail, read_flag(value)); }},
    {"mail_domain",
     [](auto& value, auto& to) { return set(to.mail_domain, read_mail_domain(value)); }},
    {"script", [](auto& value, auto& to) { return set(to.script, read_path(value)); }},
});

Result<void> resolve_one(const Value& value, const std::string& path, Settings& settings,
                         WeekHours& hours) {
  if (const auto read = set(hours, read_hours(value, settings.periods)); !read) {
    return fail_at(value,
                   compose("{}: {}", path.substr(path.rfind('.') + 1), read.error().message));
  }
  for (const std::string& word : read_hours_words(value).value_or(std::vector<std::string>{})) {
    if (std::ranges::find(settings.periods, word, &Period::name) == settings.periods.end())
      continue;
    settings.lines[compose("{}.{}", path, word)] = line_of(settings, path);
  }
  return {};
}

}  // namespace

std::span<const Key<Right>> right_keys() { return kRight; }
std::span<const Key<PrioritySettings>> priority_keys() { return kPriority; }
std::span<const Key<ProjectEntry>> project_keys() { return kProject; }
std::span<const Key<AccountingSettings>> accounting_keys() { return kAccounting; }
std::span<const Key<NoticeSettings>> notice_keys() { return kNotices; }

Result<void> read_groups(const Value& value, Settings& settings) {
  return read_each_name(
      value, R"(write the heading [groups], and NAME = ["ann", "bob"] on the lines below)",
      [&settings](const std::string& name, const Value& entry) -> Result<void> {
        if (name.starts_with('@')) return fail("@ marks a Unix group; choose a name without it");
        if (entry.is_table()) return fail(R"(write {} = ["ann", "bob"] under [groups])", name);
        Result<std::vector<std::string>> members = read_people(entry);
        if (!members) return pass_on(members);
        if (std::ranges::find(*members, "*") != members->end()) {
          return fail(R"(everybody needs no group; write "*" where the group is used)");
        }
        settings.groups.push_back({name, std::move(*members)});
        return {};
      });
}

Result<void> read_periods(const Value& value, Settings& settings) {
  return read_each_name(value,
                        R"(write the heading [periods], and NAME = "Sat-Sun" on the lines below)",
                        [&settings](const std::string& name, const Value& entry) -> Result<void> {
                          if (settings.periods.size() == kMostPeriods) {
                            return fail("there may be {} periods; remove some", kMostPeriods);
                          }
                          // A period may be made of those above it.
                          return read_hours(entry, settings.periods).map([&](WeekHours hours) {
                            settings.periods.push_back({name, std::move(hours)});
                          });
                        });
}

Result<void> read_rights(const Value& value, Settings& settings) {
  return read_repeated(value, "[[rights]]", right_keys(), settings.rights, finish_right);
}

Result<void> read_projects(const Value& value, Settings& settings) {
  std::vector<ProjectEntry> entries;
  Result<void> read = read_named<ProjectEntry>(value, {"projects", project_keys()}, entries);
  for (ProjectEntry& entry : entries) {
    settings.projects.emplace_back(std::move(entry.project)).name = entry.name;
  }
  return read;
}

Result<void> resolve_hours(const toml::table& root, Settings& settings) {
  const auto resolve = [&settings](const Value* value, const std::string& path, WeekHours& hours) {
    return value == nullptr ? Result<void>{} : resolve_one(*value, path, settings, hours);
  };
  for (const Period& period : settings.periods) {
    WeekHours known;  // Only the lines are wanted.
    (void)resolve(root["periods"][period.name].node(), "periods." + period.name, known);
  }
  for (QueueSettings& queue : settings.queues) {
    const Value* value = root["queues"][queue.name]["hours"].node();
    if (auto read = resolve(value, compose("queues.{}.hours", queue.name), queue.hours); !read) {
      return read;
    }
  }
  for (std::size_t index = 0; index < settings.rights.size(); ++index) {
    const Value* value = root["rights"][index]["during"].node();
    const std::string path = compose("rights.{}.during", index);
    if (auto read = resolve(value, path, settings.rights[index].hours); !read) return read;
  }
  return {};
}

}  // namespace rota::config
