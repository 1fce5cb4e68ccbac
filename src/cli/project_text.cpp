#include "cli/project_text.h"

#include <grp.h>

#include <algorithm>
#include <map>

#include "cli/csv.h"
#include "cli/json_values.h"
#include "cli/output.h"
#include "cli/reports.h"
#include "cli/table.h"
#include "client/option_values.h"
#include "model/text.h"

namespace rota::cli {
namespace {

// A head that took over from etcd may lack the oldest runs, while the project's total has them.
std::optional<Duration> unattributed(const wire::ProjectView& project) {
  Duration rest = project.used;
  for (const wire::MemberUsage& member : project.usage) rest -= member.used;
  return rest >= std::chrono::seconds{36} ? std::optional{rest} : std::nullopt;
}

Json hours_or_null(std::optional<Duration> amount) {
  return amount ? Json(in_hours(*amount)) : Json();
}

std::optional<Time> bound_of(const wire::ProjectView& project, Time time) {
  return project.per == GrantPeriod::Ever ? std::nullopt : std::optional{time};
}

}  // namespace

std::map<std::string, Duration> usage_by_member(const wire::ProjectView& project) {
  std::map<std::string, Duration> members;
  for (const std::string& member : project.members) {
    if (!member.starts_with('@')) {
      if (member != "*") members.try_emplace(member);
    } else if (const group* entry = ::getgrnam(member.c_str() + 1)) {
      for (char** name = entry->gr_mem; *name != nullptr; ++name) members.try_emplace(*name);
    }
  }
  for (const wire::MemberUsage& member : project.usage) members[member.name] = member.used;
  return members;
}

std::string_view priority_word(const wire::ProjectView& project) {
  return project.overdrawn ? "Low" : "Normal";
}

std::string period_text(const wire::ProjectView& project) {
  if (project.first_day.empty()) return "for ever";
  if (project.first_day == project.last_day) return project.first_day;
  return compose("{} to {}", project.first_day, project.last_day);
}

std::string amount_cell(std::optional<Duration> amount) {
  return amount ? hours_cell(*amount) : "-";
}

std::vector<std::string> quota_sentences(const wire::ProjectList& list,
                                         const wire::ProjectView& project) {
  const std::string name = printable(project.name);
  const std::string until =
      project.last_day.empty() ? "" : compose(" through {}", project.last_day);
  std::vector<std::string> sentences;
  if (project.exhausted) {
    sentences.push_back(compose("{} has used its hard quota, and can run no job{}.", name, until));
  } else if (project.overdrawn) {
    sentences.push_back(compose("{} is overdrawn, and runs only in gaps{}.", name, until));
  }
  if (project.soft_quota) {
    sentences.push_back(compose("{} has a soft quota of {} h, at which its jobs get {}.", name,
                                hours_cell(*project.soft_quota),
                                client::signal_name(list.soft_signal)));
  }
  if (project.hard_quota) {
    sentences.push_back(
        compose("{} has a hard quota of {} h, at which its jobs get {}, and end {} later.", name,
                hours_cell(*project.hard_quota), client::signal_name(list.hard_signal),
                format_duration(list.hard_interval)));
  }
  return sentences;
}

void print_project_usage(const wire::ProjectList& list) {
  using Cells = std::array<std::string, 4>;
  std::vector<Cells> rows{{"Project/User", "Used[h]", "Granted[h]", "Priority"}};
  std::vector<std::string> notes;
  for (const wire::ProjectView& project : list.projects) {
    rows.push_back({printable(project.name), hours_cell(project.used), amount_cell(project.grant),
                    std::string{priority_word(project)}});
    for (const auto& [name, used] : usage_by_member(project)) {
      rows.push_back({"| " + printable(name), hours_cell(used)});
    }
    if (const auto rest = unattributed(project)) rows.push_back({"| (unknown)", hours_cell(*rest)});
    std::ranges::move(quota_sentences(list, project), std::back_inserter(notes));
  }
  std::array<std::size_t, 3> widths{};
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      widths[i] = std::max(widths[i], text_width(row[i]));
    }
  }
  for (const Cells& row : rows) {
    const std::string line = compose("{:<{}}  {:>{}}  {:>{}}  {}", row[0], widths[0], row[1],
                                     widths[1], row[2], widths[2], row[3]);
    print_line(trim(line));
    if (&row == rows.data()) print_line(std::string(line.size(), '-'));
  }
  if (!notes.empty()) print_line("\n" + join(notes, "\n"));
}

// A row for each member, so that a sum over the rows counts each hour once.
void print_project_usage_csv(const wire::ProjectList& list) {
  print_line("project,user,used_hours,project_used_hours,granted_hours,priority,since,until");
  for (const wire::ProjectView& project : list.projects) {
    std::map<std::string, Duration> members = usage_by_member(project);
    if (const auto rest = unattributed(project); rest || members.empty()) {
      members[""] = rest.value_or(Duration{});
    }
    for (const auto& [name, used] : members) {
      CsvRow row;
      row.text(project.name).text(name).decimal(in_hours(used), 4);
      row.decimal(in_hours(project.used), 4);
      row.decimal(project.grant ? std::optional{in_hours(*project.grant)} : std::nullopt, 4);
      row.text(priority_word(project)).time(bound_of(project, project.period.begin));
      print_line(row.time(bound_of(project, project.period.end)).line());
    }
  }
}

std::string project_json(const wire::ProjectList& list, const wire::ProjectView& project,
                         bool with_usage) {
  Json json;
  json["members"] = project.members;
  json["per"] = number(project.per) < kGrantPeriodNames.size()
                    ? Json(kGrantPeriodNames[number(project.per)])
                    : Json();
  json["since"] = time_or_null(bound_of(project, project.period.begin));
  json["until"] = time_or_null(bound_of(project, project.period.end));
  json["used_hours"] = in_hours(project.used);
  json["charged_cpu_seconds"] = seconds(project.used);
  json["granted_hours"] = hours_or_null(project.grant);
  json["priority"] = lower_case(priority_word(project));
  json["exhausted"] = project.exhausted;
  json["soft_quota_hours"] = hours_or_null(project.soft_quota);
  json["hard_quota_hours"] = hours_or_null(project.hard_quota);
  json["soft_signal"] = list.soft_signal;
  json["hard_signal"] = list.hard_signal;
  json["hard_interval_seconds"] = seconds(list.hard_interval);
  if (with_usage) {
    json["users"] = Json::array();
    for (const auto& [name, used] : usage_by_member(project)) {
      Json& entry = json["users"].emplace_back();
      entry["name"] = name;
      entry["used_hours"] = in_hours(used);
      entry["charged_cpu_seconds"] = seconds(used);
    }
  }
  if (project.redacted) {
    for (Json& value : json) value = nullptr;
  }
  Json named;
  named["name"] = project.name;
  named["description"] = text_or_null(project.description);
  named["redacted"] = project.redacted;
  named.update(json);
  return text_of(named);
}

}  // namespace rota::cli
