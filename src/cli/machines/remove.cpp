// `rota node remove`.
#include <set>

#include "cli/confirm.h"
#include "cli/machines/actions.h"
#include "cli/machines/edits.h"
#include "cli/machines/results.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "client/fleet/fleet.h"
#include "model/host_list.h"

namespace rota::cli::node_actions {
namespace {

Result<void> refuse_strangers(client::Connection& cluster, std::vector<std::string> names) {
  const Result<std::vector<client::FleetHost>> hosts = client::fleet_hosts(cluster);
  if (!hosts) return pass_on(hosts);
  const Result<wire::MachineList> list = cluster.call<wire::MachineList>(wire::MachinesRequest{});
  if (!list) return pass_on(list);
  std::set<std::string> known;
  for (const client::FleetHost& host : *hosts) known.insert(host.name);
  for (const Machine& machine : list->machines) known.insert(machine.name);
  std::erase_if(names, [&known](const std::string& name) { return known.contains(name); });
  if (names.empty()) return {};
  // No list shows a host that was only invited.
  return fail(ErrorKind::NotFound,
              "there is no host or machine {}; check the name, or add --yes to withdraw a `rota "
              "join` line that was never used",
              format_host_list(names));
}

// Says whether jobs are to be given up. They are only if the question named some.
Result<bool> ask_before_removal(client::Connection& cluster,
                                const std::vector<std::string>& names) {
  // With no names, the controller only says whether this caller may remove hosts at all.
  const Result<std::vector<JobView>> jobs =
      cluster.change_nodes({.action = wire::NodeAction::Remove})
          .and_then([&](const auto&) { return refuse_strangers(cluster, names); })
          .and_then([&] { return jobs_on(cluster, names); });
  if (!jobs) return pass_on(jobs);
  const std::string warning =
      compose("This will take {} out of the cluster, with certificates and machine records.{}",
              format_host_list(names), jobs->empty() ? " No job runs there." : "");
  return confirm(warning, *jobs, false).map([&jobs] { return !jobs->empty(); });
}

}  // namespace

int remove(const std::vector<std::string>& arguments) {
  bool json = false;
  bool yes = false;
  const client::Command command{
      .name = "rota node remove",
      .usage = "[OPTIONS] HOSTS...",
      .summary =
          "Takes hosts out of the cluster, revokes their certificates and forgets their\n"
          "machines. Jobs that run there are given up as lost. It names them and asks first.",
      .options = {json_option(json),
                  yes_option(yes),
                  {"force", 'f', "", "the same", client::set_flag(yes)}}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const Result<std::vector<std::string>> names = named_hosts(command.name, line->operands);
  if (!names) return report(names.error(), kBadUsage);
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  const Result<bool> force = yes ? true : ask_before_removal(*cluster, *names);
  if (!force) return report(force.error());
  return report_node_results(
      "Removed",
      cluster->change_nodes({.action = wire::NodeAction::Remove, .names = *names, .force = *force}),
      json);
}

}  // namespace rota::cli::node_actions
