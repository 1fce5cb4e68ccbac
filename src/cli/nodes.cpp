#include <set>

#include "cli/commands.h"
#include "cli/job_text.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "cli/table.h"
#include "model/host_list.h"
#include "model/text.h"

namespace rota::cli {
namespace {

constexpr Table::Align kRight = Table::Align::Right;
constexpr std::size_t kJobsNamed = 4;

Result<void> keep_named(std::vector<NodeView>& views, const std::vector<std::string>& lists) {
  if (lists.empty()) return {};
  const Result<std::vector<std::string>> names = parse_host_list(join(lists, ","));
  if (!names) return pass_on(names);
  std::set<std::string> missing(names->begin(), names->end());
  std::erase_if(views, [&missing](const NodeView& node) { return missing.erase(node.name) == 0; });
  if (missing.empty()) return {};
  return fail(ErrorKind::NotFound, "there is no node {}; `rota nodes` lists them",
              *missing.begin());
}

std::string memory_cell(Mebibytes memory) {
  return memory == 0 ? "0" : size_cell(static_cast<std::uint64_t>(memory) * 1024);
}

void print_table(const std::vector<NodeView>& views) {
  Table table{{{"NODE"},
               {"STATE"},
               {"CPUS", kRight},
               {"MEMORY", kRight},
               {"GPUS", kRight},
               {"FEATURES"},
               {"JOBS"},
               {"REASON"}}};
  for (const NodeView& node : views) {
    const std::string jobs =
        node.jobs.size() > kJobsNamed ? compose("{} jobs", node.jobs.size()) : join(node.jobs, ",");
    table.add_row({node.name, node_state_name(node.state),
                   compose("{}/{}", node.used.cpus, node.total.cpus),
                   compose("{}/{}", memory_cell(node.used.memory), memory_cell(node.total.memory)),
                   node.total.gpus == 0 ? "-" : compose("{}/{}", node.used.gpus, node.total.gpus),
                   node.features.empty() ? "-" : join(node.features, ","),
                   jobs.empty() ? "-" : jobs, node.reason});
  }
  table.print();
}

}  // namespace

int nodes(const std::vector<std::string>& arguments) {
  bool json = false;
  const client::Command command{.name = "rota nodes",
                                .usage = "[OPTIONS] [HOSTS...]",
                                .summary = "Lists the nodes, with how much of each is in use.",
                                .options = {json_option(json)}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  Result<std::vector<NodeView>> views = cluster->nodes();
  if (!views) return report(views.error());
  if (auto kept = keep_named(*views, line->operands); !kept) return report(kept.error());
  if (!json) {
    print_table(*views);
    return 0;
  }
  std::vector<std::string> objects;
  for (const NodeView& node : *views) objects.push_back(node_json(node));
  print_json_list(objects);
  return 0;
}

}  // namespace rota::cli
