#include "cli/commands.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/project_text.h"
#include "cli/reports.h"
#include "cli/selection.h"

namespace rota::cli {
namespace {

int show_grants(client::Connection& cluster, const wire::ProjectsRequest& request,
                ReportFormat format) {
  Result<wire::ProjectList> list = cluster.call<wire::ProjectList>(request);
  if (!list) return report(list.error());
  for (const wire::ProjectView& project : list->projects) {
    if (!project.redacted || request.names.empty()) continue;
    return report({compose("only the members of {} and admins see its figures", project.name),
                   ErrorKind::Denied});
  }
  if (std::erase_if(list->projects, [](const auto& project) { return project.redacted; }) > 0) {
    remark("These are your own projects; an admin sees the rest.");
  }
  if (format == ReportFormat::AsJson) {
    std::vector<std::string> objects;
    for (const wire::ProjectView& project : list->projects) {
      objects.push_back(project_json(*list, project, true));
    }
    print_json_list(objects);
  } else if (format == ReportFormat::AsCsv) {
    print_project_usage_csv(*list);
  } else if (!list->projects.empty()) {
    print_project_usage(*list);
  }
  if (!list->projects.empty()) return 0;
  const std::string_view lack =
      list->on_site == 0 ? "This cluster has no projects" : "You are in no project";
  if (format != ReportFormat::AsTable) {
    remark(compose("{}; --by user gives this month's usage.", lack));
    return 0;
  }
  remark(compose("{}, so this is the month's usage by user.", lack));
  return show_usage_report(cluster, {.by = Grouping::User, .this_month = true}, format);
}

}  // namespace

int usage(const std::vector<std::string>& arguments) {
  wire::ReportRequest request;
  ReportFormat format = ReportFormat::AsTable;
  std::optional<Grouping> by;
  bool all = false;
  const client::Command command{
      .name = "rota usage",
      .usage = "[OPTIONS]",
      .summary =
          "Shows what your projects were granted and have used in their present periods, by "
          "member.\n"
          "With --since, --until, --by or a filter, it reports on the cluster: jobs, CPU-hours,\n"
          "utilisation, wait, size and efficiency.",
      .options = with_filter_options(
          with_format_options(
              {{"since", 'S', "WHEN",
                "from: 7d (ago), today, 2027-01-01 (default: the month's start)",
                client::set_parsed(request.since, parse_past_time)},
               {"until", 'E', "WHEN", "up to (default: now)",
                client::set_parsed(request.until, parse_past_time)},
               {"by", 0, "KIND", "a row for each project, user, queue, node, day or month",
                client::set_parsed(by, parse_grouping)},
               {"all", 'a', "", "all projects, not only your own", client::set_flag(all)}},
              format),
          request.filter),
      .operands = client::Operands::None};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();

  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  JobFilter rest = request.filter;
  const std::vector<std::string> names = std::exchange(rest.projects, {});
  if (!by && !request.since && !request.until && !selects_by_attribute(rest) &&
      format != ReportFormat::AsSwf) {
    return show_grants(*cluster, {names, !all && names.empty(), true}, format);
  }
  request.by = by.value_or(Grouping::Project);
  request.this_month = !request.since;
  return show_usage_report(*cluster, request, format);
}

}  // namespace rota::cli
