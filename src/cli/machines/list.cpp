// `rota node list`.
#include <map>

#include "cli/json_values.h"
#include "cli/machines/actions.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "cli/table.h"
#include "model/machine_text.h"
#include "model/text.h"
#include "wire/machine_edits.h"

namespace rota::cli::node_actions {
namespace {

// Of the machines that are nodes.
using NodeStates = std::map<std::string, std::string_view>;

Json machine_object(const Machine& machine, std::string_view state) {
  Json json;
  json["name"] = machine.name;
  json["state"] = text_or_null(state);
  json["mac"] = text_or_null(machine.mac);
  json["ip"] = text_or_null(machine.address);
  json["bmc"] = text_or_null(format_bmc(machine.bmc));
  json["class"] = text_or_null(machine.node_class);
  json["image"] = text_or_null(machine.image);
  json["disk"] = text_or_null(machine.disk);
  json["storage"] = text_or_null(machine.storage);
  json["payload"] = text_or_null(machine.payload);
  json["compute"] = machine.compute;
  json["login"] = machine.login;
  json["armed_until"] = time_or_null(machine.armed_until);
  json["booted"] = text_or_null(machine.booted);
  json["booted_at"] = time_or_null(machine.booted_at);
  return json;
}

void print_machines_json(const wire::MachineList& known, NodeStates& states) {
  Json machines = Json::array();
  for (const Machine& machine : known.machines)
    machines.push_back(machine_object(machine, states[machine.name]));
  Json unknown = Json::array();
  for (const Sighting& seen : known.sightings) {
    Json& json = unknown.emplace_back();
    json["mac"] = seen.mac;
    json["first_seen"] = format_rfc3339(seen.first);
    json["last_seen"] = format_rfc3339(seen.last);
  }
  Json json;
  json["machines"] = std::move(machines);
  json["unknown"] = std::move(unknown);
  print_line(text_of(json));
}

std::string machine_notes(const Machine& machine, Time now) {
  std::vector<std::string> notes;
  if (machine.login) notes.push_back(wire::roles_text(machine));
  if (!machine.storage.empty()) notes.push_back("storage " + machine.storage);
  if (machine.booted_at)
    notes.push_back(compose("booted {} {}", machine.booted, format_local(*machine.booted_at, now)));
  if (!machine.payload.empty()) notes.push_back(compose("boots {} next", machine.payload));
  if (machine.armed_until)
    notes.push_back("armed until " + format_local(*machine.armed_until, now));
  return join(notes, "; ");
}

void print_machines(const wire::MachineList& known, NodeStates& states) {
  const Time now = wall_clock();
  const auto cell = [](std::string_view text) { return text.empty() ? "-" : text; };
  Table machines{
      {{"NAME"}, {"STATE"}, {"MAC"}, {"IP"}, {"BMC"}, {"CLASS"}, {"IMAGE"}, {"DISK"}, {"NOTES"}}};
  for (const Machine& machine : known.machines) {
    machines.add_row({machine.name, cell(states[machine.name]), cell(machine.mac),
                      cell(machine.address), cell(format_bmc(machine.bmc)),
                      cell(machine.node_class), cell(machine.image), cell(machine.disk),
                      machine_notes(machine, now)});
  }
  if (machines.empty()) {
    remark("There are no machines; `rota node add NAME --mac MAC --ip ADDRESS` makes one.");
  } else {
    machines.print();
  }
  if (known.sightings.empty()) return;
  Table unknown{{{"UNKNOWN MAC"}, {"FIRST SEEN"}, {"LAST SEEN"}}};
  for (const Sighting& seen : known.sightings)
    unknown.add_row({seen.mac, format_local(seen.first, now), format_local(seen.last, now)});
  if (!machines.empty()) print_line("");
  unknown.print();
  remark("`rota node adopt MAC NAME --ip ADDRESS` takes one of these in.");
}

}  // namespace

int list(const std::vector<std::string>& arguments) {
  bool json = false;
  const client::Command command{
      .name = "rota node list",
      .usage = "[OPTIONS] [MACHINES...]",
      .summary =
          "Lists the machines, and the unknown MAC addresses that have asked to boot.\n"
          "Machines can be chosen by name, IP address or MAC address.",
      .options = {json_option(json)}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  Result<wire::MachineList> known = cluster->call<wire::MachineList>(wire::MachinesRequest{});
  if (known && !line->operands.empty()) {
    known = select_machines(known->machines, line->operands).map([](std::vector<Machine> chosen) {
      return wire::MachineList{std::move(chosen)};
    });
  }
  if (!known) return report(known.error());
  if (known->machines.empty() && !line->operands.empty())
    return report({"the host list is empty; name the machines, or give no list for all"},
                  kBadUsage);
  const Result<std::vector<NodeView>> nodes = cluster->nodes();
  if (!nodes) return report(nodes.error());
  NodeStates states;
  for (const NodeView& node : *nodes) states[node.name] = node_state_name(node.state);
  json ? print_machines_json(*known, states) : print_machines(*known, states);
  return 0;
}

}  // namespace rota::cli::node_actions
