#include "client/fleet/fleet.h"

#include <set>
#include <thread>

#include "client/fleet/by_agents.h"
#include "client/fleet/by_ssh.h"
#include "model/limits.h"
#include "model/text.h"
#include "wire/command_size.h"

namespace rota::client {
namespace {

Result<std::vector<HostOutcome>> blank_outcomes(const FleetCommand& command) {
  if (command.words.empty() || command.words.front().empty()) return fail("the command is empty");
  if (wire::command_bytes(command.words) > wire::kMostCommandBytes) {
    return fail("the command is past the limit of {} KiB; send it to a shell as its input",
                wire::kMostCommandBytes >> 10U);
  }
  if (command.timeout <= Duration::zero() || command.timeout > kMaxDuration)
    return fail("the time-out must be above 0, such as 30s");
  std::set<std::string_view> seen;
  std::vector<HostOutcome> outcomes;
  for (const std::string& host : command.hosts) {
    if (!seen.insert(host).second) return fail("the host {} is named twice", in_quotes(host));
    outcomes.push_back({host});
  }
  return outcomes;
}

}  // namespace

Result<std::vector<FleetHost>> fleet_hosts(Connection& cluster) {
  Result<wire::FleetHostList> list = cluster.call<wire::FleetHostList>(wire::FleetHostsRequest{});
  if (!list) return pass_on(list);
  return std::move(list->hosts);
}

Result<std::vector<HostOutcome>> run_on_hosts(Connection& cluster, const FleetCommand& command) {
  Result<std::vector<HostOutcome>> outcomes = blank_outcomes(command);
  if (!outcomes) return outcomes;
  FleetRun run{command};
  ByAgents agents{cluster, run};
  if (const Result<void> opened = agents.open(*outcomes); !opened) return pass_on(opened);
  std::vector<HostOutcome*> away;
  for (HostOutcome& outcome : *outcomes) {
    if (outcome.error && outcome.error->kind == ErrorKind::Unavailable) away.push_back(&outcome);
  }
  std::thread ssh;
  if (command.ssh_fallback && !agents.personal() && !away.empty())
    ssh = std::thread{[&] { run_through_ssh(run, away); }};
  agents.run();
  if (ssh.joinable()) ssh.join();
  return outcomes;
}

Result<std::vector<HostOutcome>> run_by_ssh(const FleetCommand& command) {
  Result<std::vector<HostOutcome>> outcomes = blank_outcomes(command);
  if (!outcomes) return outcomes;
  std::vector<HostOutcome*> all;
  for (HostOutcome& outcome : *outcomes) all.push_back(&outcome);
  FleetRun run{command};
  run_through_ssh(run, all);
  return outcomes;
}

}  // namespace rota::client
