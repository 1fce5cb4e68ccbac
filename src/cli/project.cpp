#include "cli/commands.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/project_text.h"
#include "cli/reports.h"
#include "cli/selection.h"
#include "cli/table.h"
#include "model/text.h"

namespace rota::cli {
namespace {

void print_project_list(const wire::ProjectList& list) {
  Table table{{{"PROJECT"},
               {"USED[h]", Table::kRight},
               {"GRANTED[h]", Table::kRight},
               {"PRIORITY"},
               {"PERIOD"},
               {"MEMBERS"},
               {"DESCRIPTION"}}};
  for (const wire::ProjectView& project : list.projects) {
    if (project.redacted) {
      table.add_row({project.name, "-", "-", "-", "-", "-", project.description});
    } else {
      table.add_row({project.name, hours_cell(project.used), amount_cell(project.grant),
                     priority_word(project), period_text(project), join(project.members, ","),
                     project.description});
    }
  }
  table.print();
  if (list.on_site == 0)
    remark("There are no projects; [projects.NAME] in the configuration makes one.");
}

int print_one_project(const wire::ProjectList& list) {
  const wire::ProjectView& project = list.projects.front();
  print_line(compose("Project  {}", printable(project.name)));
  if (!project.description.empty()) print_line("About    " + printable(project.description));
  if (project.redacted) {
    return report({compose("only the members of {} and admins see its figures", project.name),
                   ErrorKind::Denied});
  }
  print_line("Members  " + printable(join(project.members, ", ")));
  print_line(compose("Period   {}\n", period_text(project)));
  print_project_usage(list);
  return 0;
}

}  // namespace

int project(const std::vector<std::string>& arguments) {
  bool json = false;
  const client::Command command{
      .name = "rota project",
      .usage = "[OPTIONS] [list | show NAME]",
      .summary =
          "Lists the projects, with what each was granted and has used in its present period.\n"
          "`show` adds the quotas and each member's part. The configuration defines them.",
      .options = {json_option(json)}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const std::vector<std::string>& words = line->operands;
  const bool show = words.size() == 2 && words[0] == "show";
  if (!show && !words.empty() && words != std::vector<std::string>{"list"}) {
    return report({"write `rota project list` or `rota project show NAME`; to change a project, "
                   "edit the configuration and run `rota config reload`"},
                  kBadUsage);
  }

  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  wire::ProjectsRequest request{.by_member = show};
  if (show) request.names = {words[1]};
  const Result<wire::ProjectList> list = cluster->call<wire::ProjectList>(request);
  if (!list) return report(list.error());
  if (show && list->projects.empty()) return report({"the controller's answer has no project"});
  if (show && !json) return print_one_project(*list);
  if (!json) {
    print_project_list(*list);
    return 0;
  }
  std::vector<std::string> objects;
  for (const wire::ProjectView& view : list->projects) {
    objects.push_back(project_json(*list, view, show));
  }
  show ? print_line(objects.front()) : print_json_list(objects);
  return 0;
}

}  // namespace rota::cli
