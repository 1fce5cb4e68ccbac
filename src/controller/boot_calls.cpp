// The steps of a boot. A MAC address can be forged, so an arming yields one token and no more.
#include <algorithm>

#include "controller/inventory.h"
#include "controller/machine_calls.h"
#include "core/nodes.h"
#include "model/host_list.h"
#include "model/limits.h"
#include "model/machine_text.h"
#include "model/time_text.h"

namespace rota::controller {
namespace {

constexpr Duration kLongestArming = std::chrono::days{1};

struct BootCall {
  State& state;
  Inventory& inventory;
  const policy::Caller& admin;
  const wire::BootEvent& event;
  Time now;

  bool repeats(const std::string& key) const { return !key.empty() && key == event.key; }
  Inventory::Entry& subject(const std::string& name) const { return *inventory.find(name); }
};

Result<void> check_boot_event(Inventory& inventory, const wire::BootEvent& event) {
  using wire::BootStep;
  if (event.key.size() + event.booted.size() > kMaxNameBytes)
    return fail("a boot's key and image may have {} bytes", kMaxNameBytes);
  if (event.armed_for < std::chrono::seconds{1} || event.armed_for > kLongestArming)
    return fail("a machine can be armed for 1s to {}", format_duration(kLongestArming));
  if ((event.step == BootStep::Claim || event.step == BootStep::Booted) &&
      event.subjects.size() != 1) {
    return fail("this step of a boot is about one machine");
  }
  if (event.step == BootStep::Sighted) return check_machine_count(event.subjects.size());
  for (const std::string& name : event.subjects) {
    if (inventory.find(name) == nullptr) return no_such_machine(name);
  }
  return {};
}

Answer on_sighted(const BootCall& call) {
  for (const std::string& subject : call.event.subjects) {
    const Result<std::string> mac = parse_mac(subject);
    if (!mac) return pass_on(mac);
    call.inventory.sight(*mac, call.now);
  }
  return wire::Done{};
}

Answer on_arm(const BootCall& call) {
  std::vector<std::string> armed;
  for (const std::string& name : call.event.subjects) {
    Inventory::Entry& entry = call.subject(name);
    if (call.repeats(entry.stored.arm_key)) continue;
    entry.stored.arm_key = call.event.key;
    entry.stored.machine.armed_until = call.now + call.event.armed_for;
    call.inventory.save(entry);
    armed.push_back(name);
  }
  if (!armed.empty()) {
    call.state.cluster.audit(call.admin, compose("arm {} for {}", format_host_list(armed),
                                                 format_duration(call.event.armed_for)));
  }
  return wire::Done{};
}

Answer on_disarm(const BootCall& call) {
  std::vector<std::string> disarmed;
  for (const std::string& name : call.event.subjects) {
    Inventory::Entry& entry = call.subject(name);
    if (!std::exchange(entry.stored.machine.armed_until, std::nullopt)) continue;
    call.inventory.save(entry);
    disarmed.push_back(name);
  }
  if (!disarmed.empty())
    call.state.cluster.audit(call.admin, "disarm " + format_host_list(disarmed));
  return wire::Done{};
}

// A retry that reaches a new controller gets a new token, which withdraws the one that was lost.
Answer on_claim(const BootCall& call) {
  const std::string& name = call.event.subjects.front();
  Inventory::Entry& entry = call.subject(name);
  Machine& machine = entry.stored.machine;
  if (call.state.enrolment == nullptr)
    return fail(ErrorKind::WrongState, "no machine can join a personal cluster; use `rota init`");
  const bool is_retry = call.repeats(entry.stored.claim_key);
  if (!is_retry && machine.armed_until <= call.now) {
    return fail(ErrorKind::Denied,
                "{0} is not armed, so it gets no token; use `rota power reset {0}`, or `rota node "
                "arm {0}` before you switch it on",
                name);
  }
  if (!is_retry || entry.join_line.empty()) {
    const Result<std::string> line = call.state.enrolment->invite(
        wire::Identity{.name = name, .compute = machine.compute, .login = machine.login},
        call.event.armed_for);
    if (!line) return pass_on(line);
    entry.join_line = *line;
    call.state.cluster.audit(call.admin, compose("give {} a token as it boots", name));
  }
  if (!is_retry) {
    machine.armed_until.reset();
    entry.stored.claim_key = call.event.key;
    call.inventory.save(entry);
  }
  return wire::NodeReport{{{.name = name, .join_line = entry.join_line}}};
}

Answer on_booted(const BootCall& call) {
  Inventory::Entry& entry = call.subject(call.event.subjects.front());
  Machine& machine = entry.stored.machine;
  if (machine.payload == call.event.booted) machine.payload.clear();
  machine.booted = call.event.booted;
  machine.booted_at = call.now;
  call.inventory.save(entry);
  return wire::Done{};
}

Answer on_switched_off(const BootCall& call) {
  State& state = call.state;
  for (const std::string& name : call.event.subjects) {
    Inventory::Entry& entry = call.subject(name);
    if (call.repeats(entry.stored.off_key)) continue;
    entry.stored.off_key = call.event.key;
    entry.stored.machine.armed_until.reset();
    call.inventory.save(entry);
    // After a power cut its connection still looks open.
    if (const std::shared_ptr<Session> session = state.session_of(name))
      state.drop_session(session, "its machine is off");
    if (const std::optional<NodeId> node = core::find_node(state.cluster, name))
      core::on_node_off(state.cluster, *node, call.now);
  }
  return wire::Done{};
}

}  // namespace

Answer handle_call(State& state, const Origin& origin, const wire::BootEvent& event) {
  const Result<Inventory*> inventory =
      policy::require_admin(origin.caller, "boot machines").and_then([&state] {
        return state.inventory();
      });
  if (!inventory) return pass_on(inventory);
  if (const Result<void> sound = check_boot_event(**inventory, event); !sound)
    return pass_on(sound);
  const BootCall call{state, **inventory, origin.caller, event, state.now()};
  state.cluster.advance(call.now);
  switch (event.step) {
    case wire::BootStep::Sighted: return on_sighted(call);
    case wire::BootStep::Arm: return on_arm(call);
    case wire::BootStep::Disarm: return on_disarm(call);
    case wire::BootStep::Claim: return on_claim(call);
    case wire::BootStep::Booted: return on_booted(call);
    case wire::BootStep::Off: return on_switched_off(call);
    default: return fail("this controller does not know that step of a boot");
  }
}

}  // namespace rota::controller
