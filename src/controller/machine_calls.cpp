#include "controller/machine_calls.h"

#include <algorithm>

#include "controller/inventory.h"
#include "controller/machine_clashes.h"
#include "core/nodes.h"
#include "model/machine_text.h"
#include "model/natural_order.h"
#include "model/text.h"
#include "wire/machine_edits.h"
#include "wire/net/roster.h"

namespace rota::controller {
namespace {

using MachineDrafts = std::map<std::string, Machine>;

// A machine's name goes into every host's /etc/hosts.
Result<void> check_machine_name(const std::string& name) {
  if (Result<void> plain = wire::check_host_name(name); !plain) return plain;
  if (name.find_first_not_of("0123456789.") != std::string::npos && lower_case(name) != "localhost")
    return {};
  return fail("{} already means an address; give the machine a name such as n1", in_quotes(name));
}

// What an edit starts from. A host that joined by hand gets a record with the roles that it has.
Result<Machine> machine_to_edit(const State& state, Inventory& inventory, const std::string& name,
                                bool create) {
  if (const Inventory::Entry* entry = inventory.find(name)) return entry->stored.machine;
  if (const std::shared_ptr<Session> session = state.session_of(name)) {
    const wire::Identity& host = session->identity;
    return Machine{.name = name, .compute = host.compute, .login = host.login || !host.compute};
  }
  if (!create && !core::find_node(state.cluster, name)) return no_such_machine(name);
  return check_machine_name(name).map([&name] { return Machine{.name = name}; });
}

Result<MachineDrafts> draft_machines(const State& state, Inventory& inventory,
                                     const wire::EditMachines& request) {
  const Neighbours neighbours{state, inventory};
  MachineDrafts drafts;
  for (const wire::MachineEdit& edit : request.edits) {
    const Result<Machine> before = machine_to_edit(state, inventory, edit.name, request.create);
    if (!before) return pass_on(before);
    const Machine after = wire::edited(*before, edit);
    if (const Result<void> sound = check_machine(after); !sound)
      return fail("{}: {}", edit.name, sound.error().message);
    if (const Result<void> vacant = neighbours.refuse_clash(*before, after); !vacant)
      return pass_on(vacant);
    if (!drafts.emplace(edit.name, after).second)
      return fail("{} is named twice; name each machine once", edit.name);
  }
  return drafts;
}

Result<void> check_with_the_rest(const Inventory& inventory, const MachineDrafts& drafts) {
  std::vector<const Machine*> all;
  for (const auto& [name, entry] : inventory.entries()) {
    if (!drafts.contains(name)) all.push_back(&entry.stored.machine);
  }
  for (const auto& [name, machine] : drafts) all.push_back(&machine);
  return check_machine_count(all.size()).and_then([&all] { return refuse_duplicates(all); });
}

void keep_machine(State& state, Inventory& inventory, const policy::Caller& admin,
                  Machine machine) {
  const Inventory::Entry* entry = inventory.find(machine.name);
  const std::string change =
      wire::describe_change(entry != nullptr ? entry->stored.machine : Machine{}, machine);
  if (entry != nullptr && change.empty()) return;
  state.cluster.audit(admin, compose("{} {}{}{}", entry != nullptr ? "set" : "add machine",
                                     machine.name, change.empty() ? "" : " ", change));
  inventory.put(std::move(machine));
}

}  // namespace

Answer handle_call(State& state, const Origin& origin, const wire::MachinesRequest& /*request*/) {
  const Result<Inventory*> inventory =
      policy::require_admin(origin.caller, "list the machines").and_then([&state] {
        return state.inventory();
      });
  if (!inventory) return pass_on(inventory);
  wire::MachineList list{.sightings = (*inventory)->sightings(),
                         .configuration = state.cluster.settings.text};
  for (const auto& [name, entry] : (*inventory)->entries()) {
    Machine& machine = list.machines.emplace_back(entry.stored.machine);
    if (machine.armed_until <= wall_clock()) machine.armed_until.reset();
  }
  std::sort(list.machines.begin(), list.machines.end(), [](const auto& left, const auto& right) {
    return naturally_before(left.name, right.name);
  });
  return list;
}

Answer handle_call(State& state, const Origin& origin, const wire::EditMachines& request) {
  const Result<Inventory*> inventory =
      policy::require_admin(origin.caller, "change machines")
          .and_then([&request] { return check_machine_count(request.edits.size()); })
          .and_then([&state] { return state.inventory(); });
  if (!inventory) return pass_on(inventory);
  Result<MachineDrafts> drafts = draft_machines(state, **inventory, request);
  if (!drafts) return pass_on(drafts);
  if (const Result<void> fit = check_with_the_rest(**inventory, *drafts); !fit) return pass_on(fit);
  if (request.dry_run) return wire::Done{};
  state.cluster.advance(state.now());
  for (const wire::MachineEdit& edit : request.edits)
    keep_machine(state, **inventory, origin.caller, std::move(drafts->at(edit.name)));
  return wire::Done{};
}

}  // namespace rota::controller
