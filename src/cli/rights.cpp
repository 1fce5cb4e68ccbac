// `rota rights`: what the site's rules allow a user.
#include <pwd.h>

#include "cli/commands.h"
#include "cli/json_values.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "cli/table.h"
#include "client/connection.h"
#include "model/text.h"
#include "os/groups.h"

namespace rota::cli {
namespace {

Json allowance_json(const Allowance& allowance) {
  Json json;
  json["max_nodes"] = number_or_null(allowance.max_nodes);
  json["max_seconds"] = allowance.max_time ? Json(seconds(*allowance.max_time)) : Json();
  return json;
}

Json stipulations_json(const std::vector<Stipulation>& terms) {
  Json json = Json::object();
  for (const Stipulation& term : terms) {
    const Json value = Json::parse(term.value, nullptr, false);
    json[term.key] =
        term.key != "nodes" && (value.is_number() || value.is_boolean()) ? value : Json(term.value);
  }
  return json;
}

std::string rights_json(const RightsView& view) {
  Json json;
  json["cluster"] = view.cluster;
  json["user"] = view.user;
  json["admin"] = view.admin;
  json["groups"] = view.groups;
  json["rights"] = Json::array();
  for (const RightView& right : view.rights) {
    Json& entry = json["rights"].emplace_back();
    entry["who"] = text_or_null(right.who);
    entry["during"] = text_or_null(right.during);
    entry["hours"] = format_week_hours(right.hours);
    entry["jobs"] = allowance_json(right.jobs);
    entry["reserve"] = right.reserve ? allowance_json(*right.reserve) : Json();
    entry["line"] = right.line == 0 ? Json() : Json(right.line);
  }
  json["limits"] = stipulations_json(view.limits);
  json["queues"] = Json::array();
  for (const QueueView& queue : view.queues) {
    Json& entry = json["queues"].emplace_back();
    entry["name"] = queue.name;
    entry["default"] = queue.is_default;
    entry.update(stipulations_json(queue.terms));
  }
  json["projects"] = view.projects;
  return text_of(json);
}

std::string allowance_cell(const std::optional<Allowance>& allowance) {
  if (!allowance || allowance->max_nodes == 0) return "none";
  if (*allowance == Allowance{}) return "no limit";
  return compose("{}, {}",
                 allowance->max_nodes ? counted(*allowance->max_nodes, "node") : "any nodes",
                 allowance->max_time ? format_duration(*allowance->max_time) : "any time");
}

std::string stipulations_cell(const std::vector<Stipulation>& terms) {
  std::vector<std::string> words;
  words.reserve(terms.size());
  for (const Stipulation& term : terms)
    words.push_back(term.value == "true" ? term.key : compose("{} {}", term.key, term.value));
  return join(words, ", ");
}

void print_rights(const RightsView& view) {
  print_line(printable(
      compose("Rights of {} on {}{}{}", view.user, view.cluster, view.admin ? ", an admin" : "",
              view.groups.empty() ? "" : compose(", in {}", join(view.groups, " and ")))));
  print_line("");
  Table rights{{{"WHEN"}, {"JOBS"}, {"RESERVATIONS"}, {"RULE"}}};
  for (const RightView& right : view.rights) {
    std::string rule = right.who;
    if (!right.during.empty()) rule += " during " + right.during;
    if (right.line != 0) rule += compose(", line {}", right.line);
    rights.add_row({right.hours == whole_week() ? "always" : format_week_hours(right.hours),
                    allowance_cell(right.jobs), allowance_cell(right.reserve),
                    rule.empty() ? "-" : rule});
  }
  rights.print();
  if (!view.limits.empty()) print_line("At once: " + stipulations_cell(view.limits));
  print_line("");
  Table queues{{{"QUEUE"}, {"TERMS"}}};
  for (const QueueView& queue : view.queues)
    queues.add_row(
        {queue.name + (queue.is_default ? " (default)" : ""), stipulations_cell(queue.terms)});
  queues.print();
  if (!view.projects.empty())
    print_line(
        compose("\nProjects: {}. `rota usage` shows their grants.", join(view.projects, ", ")));
}

}  // namespace

int rights(const std::vector<std::string>& arguments) {
  wire::RightsRequest request;
  bool json = false;
  const client::Command command{
      .name = "rota rights",
      .usage = "[OPTIONS]",
      .summary =
          "Shows how large and long your jobs and reservations may be, and when, and your queues.",
      .options = {json_option(json),
                  {"user", 'u', "NAME", "admins: another user's", client::set_text(request.user)}},
      .operands = client::Operands::None};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  if (!request.user.empty()) {
    if (const passwd* account = ::getpwnam(request.user.c_str())) {
      request.groups = os::groups_of(request.user, account->pw_gid);
    } else {
      remark(compose("rota: this host has no user {}, so Unix groups do not count",
                     in_quotes(request.user)));
    }
  }
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  const Result<RightsView> view = cluster->call<RightsView>(request);
  if (!view) return report(view.error());
  json ? print_line(rights_json(*view)) : print_rights(*view);
  return 0;
}

}  // namespace rota::cli
