// `rota node arm`.
#include "cli/machines/actions.h"
#include "cli/machines/results.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "model/machine_text.h"
#include "model/time_text.h"

namespace rota::cli::node_actions {

int arm(const std::vector<std::string>& arguments) {
  wire::BootEvent event{.key = client::random_key()};
  bool json = false;
  bool off = false;
  const auto parse_period = [](std::string_view text) {
    return parse_duration(text, BareNumber::Refused);
  };
  const client::Command command{
      .name = "rota node arm",
      .usage = "[OPTIONS] MACHINES...",
      .summary =
          "Lets the next network boot of each machine join the cluster, once. It is for\n"
          "machines that are switched on by hand; `rota power` does it for the others.",
      .options = {json_option(json),
                  {"for", 0, "TIME", "how long that boot may be in coming; 30m by default",
                   client::set_parsed(event.armed_for, parse_period)},
                  {"off", 0, "", "take an arming back", client::set_flag(off)}}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const Error unnamed{"name the machines, as in `rota node arm n[1-4]`"};
  if (line->operands.empty()) return report(unnamed, kBadUsage);
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  const Result<std::vector<Machine>> machines =
      cluster->call<wire::MachineList>(wire::MachinesRequest{}).and_then([&](const auto& known) {
        return select_machines(known.machines, line->operands);
      });
  if (!machines) return report(machines.error());
  if (machines->empty()) return report(unnamed, kBadUsage);
  for (const Machine& machine : *machines) {
    if (!off && (machine.mac.empty() || machine.address.empty())) {
      return report({compose("{0} cannot boot from the network yet; use `rota node set {0} {1}`",
                             machine.name, machine.mac.empty() ? "--mac MAC" : "--ip ADDRESS")});
    }
    event.subjects.push_back(machine.name);
  }
  event.step = off ? wire::BootStep::Disarm : wire::BootStep::Arm;
  const Result<wire::Done> done = cluster->call<wire::Done>(event);
  if (!done) return report(done.error());
  return report_node_results(off ? "Disarmed" : "Armed", successes(event.subjects), json);
}

}  // namespace rota::cli::node_actions
