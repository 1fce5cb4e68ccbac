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

std::string allocation_text(const Allocation& allocation, Time now) {
  const bool ends = allocation.until < kNever;
  return compose("in Slurm job {}{}", allocation.id,
                 ends ? " until " + time_cell(allocation.until, now) : "");
}

// "drained by ann at 14:02:11: bad disk; failing since 14:05:00: /home is not mounted".
std::string reason_cell(const NodeView& node, Time now) {
  std::vector<std::string> parts;
  std::string_view rest = node.reason;  // It opens with the marks' reasons.
  const auto add = [&](const std::optional<NodeMark>& mark, const std::string& what) {
    if (!mark) return;
    parts.push_back(compose("{} {}: {}", what, time_cell(mark->at, now), mark->reason));
    if (!rest.starts_with(mark->reason)) return;
    rest.remove_prefix(mark->reason.size());
    if (rest.starts_with("; ")) rest.remove_prefix(2);
  };
  add(node.drain, compose("drained by {} at", node.drain ? node.drain->by : ""));
  add(node.fault, "marked at");
  add(node.illness, "failing since");
  if (!rest.empty()) parts.emplace_back(rest);
  for (const std::string& name : node.reservations) parts.push_back("reserved as " + name);
  if (node.allocation) parts.push_back(allocation_text(*node.allocation, now));
  return join(parts, "; ");
}

std::string networks_cell(const NodeView& node) {
  std::vector<std::string> names;
  names.reserve(node.networks.size());
  for (const NetworkAddress& on : node.networks) names.push_back(on.network);
  return names.empty() ? "-" : join(names, ",");
}

std::string use_cell(Mebibytes used, Mebibytes total) {
  return total == 0 ? "-" : compose("{}/{}", memory_cell(used), memory_cell(total));
}

void print_table(const std::vector<NodeView>& views) {
  Table table{{{"NODE"},
               {"STATE"},
               {"CPUS", Table::kRight},
               {"MEMORY", Table::kRight},
               {"GPUS", Table::kRight},
               {"SCRATCH", Table::kRight},
               {"NETWORKS"},
               {"FEATURES"},
               {"JOBS"},
               {"REASON"}}};
  const Time now = wall_clock();
  for (const NodeView& node : views) {
    const std::string jobs =
        node.jobs.size() > kJobsNamed ? compose("{} jobs", node.jobs.size()) : join(node.jobs, ",");
    table.add_row({node.name, node_state_name(node.state),
                   compose("{}/{}", node.used.cpus, node.total.cpus),
                   use_cell(node.used.memory, node.total.memory),
                   node.total.gpus == 0 ? "-" : compose("{}/{}", node.used.gpus, node.total.gpus),
                   use_cell(node.used.scratch, node.total.scratch), networks_cell(node),
                   node.features.empty() ? "-" : join(node.features, ","),
                   jobs.empty() ? "-" : jobs, reason_cell(node, now)});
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
    if (views->empty())
      remark(
          "No node has joined yet; `rota node add` adds one, and `rota node list` has the "
          "machines.");
    return 0;
  }
  std::vector<std::string> objects;
  for (const NodeView& node : *views) objects.push_back(node_json(node));
  print_json_list(objects);
  return 0;
}

}  // namespace rota::cli
