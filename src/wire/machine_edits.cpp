#include "wire/machine_edits.h"

#include <array>

#include "model/machine_text.h"
#include "model/text.h"

namespace rota::wire {
namespace {

struct MachineMember {
  std::string_view option;
  std::string Machine::*value;
  std::optional<std::string> MachineEdit::*wish;
};

constexpr auto kMachineMembers = std::to_array<MachineMember>({
    {"mac", &Machine::mac, &MachineEdit::mac},
    {"ip", &Machine::address, &MachineEdit::address},
    {"class", &Machine::node_class, &MachineEdit::node_class},
    {"image", &Machine::image, &MachineEdit::image},
    {"disk", &Machine::disk, &MachineEdit::disk},
    {"storage", &Machine::storage, &MachineEdit::storage},
    {"payload", &Machine::payload, &MachineEdit::payload},
});

}  // namespace

Machine edited(Machine machine, const MachineEdit& edit) {
  if (edit.mac && *edit.mac != machine.mac) machine.armed_until.reset();
  machine.name = edit.name;
  for (const MachineMember& member : kMachineMembers) {
    if (const auto& wish = edit.*member.wish) machine.*member.value = *wish;
  }
  machine.bmc = edit.bmc.value_or(machine.bmc);
  machine.compute = edit.compute.value_or(machine.compute);
  machine.login = edit.login.value_or(machine.login);
  return machine;
}

std::string describe_change(const Machine& before, const Machine& after) {
  std::vector<std::string> options;
  const auto note = [&options](std::string_view option, const std::string& old,
                               const std::string& value) {
    if (old != value) options.push_back(compose("--{} {}", option, value.empty() ? "''" : value));
  };
  for (const MachineMember& member : kMachineMembers)
    note(member.option, before.*member.value, after.*member.value);
  note("bmc", format_bmc(before.bmc), format_bmc(after.bmc));
  note("roles", roles_text(before), roles_text(after));
  return join(options, " ");
}

std::string roles_text(const Machine& machine) {
  if (!machine.login) return "compute";
  return machine.compute ? "compute,login" : "login";
}

}  // namespace rota::wire
