#include "provision/site.h"

#include <condition_variable>
#include <mutex>

#include "config/config.h"
#include "model/machine_text.h"

namespace rota::provision {
namespace {

Result<void> send_boot_event(client::Connection& cluster, wire::BootEvent event) {
  event.key = client::random_key();
  return cluster.call<wire::Done>(event).map([](wire::Done /*done*/) {});
}

}  // namespace

const Machine* Site::find(std::string_view word) const { return find_machine(machines, word); }

Result<std::vector<Machine>> Site::select(const std::vector<std::string>& words) const {
  return select_machines(machines, words);
}

Result<Site> read_site(client::Connection& cluster) {
  Result<wire::MachineList> list = cluster.call<wire::MachineList>(wire::MachinesRequest{});
  if (!list) return pass_on(list);
  Result<Settings> settings =
      config::parse_settings(list->configuration, "the controller's configuration");
  if (!settings) return pass_on(settings);
  return Site{std::move(list->machines), std::move(list->sightings), std::move(*settings)};
}

std::vector<std::string> names_of(const std::vector<Machine>& machines) {
  std::vector<std::string> names;
  names.reserve(machines.size());
  for (const Machine& machine : machines) names.push_back(machine.name);
  return names;
}

Result<void> arm(client::Connection& cluster, const std::vector<std::string>& names,
                 Duration period) {
  return send_boot_event(cluster,
                         {.step = wire::BootStep::Arm, .subjects = names, .armed_for = period});
}

Result<void> disarm(client::Connection& cluster, const std::vector<std::string>& names) {
  return send_boot_event(cluster, {.step = wire::BootStep::Disarm, .subjects = names});
}

Result<std::string> claim(client::Connection& cluster, const std::string& name, Duration lifetime) {
  const Result<wire::NodeReport> report =
      cluster.call<wire::NodeReport>(wire::BootEvent{.key = client::random_key(),
                                                     .step = wire::BootStep::Claim,
                                                     .subjects = {name},
                                                     .armed_for = lifetime});
  if (!report) return pass_on(report);
  if (report->results.size() != 1) return fail("the controller gave no token for {}", name);
  return report->results.front().join_line;
}

Result<void> note_sighting(client::Connection& cluster, const std::string& mac) {
  return send_boot_event(cluster, {.step = wire::BootStep::Sighted, .subjects = {mac}});
}

Result<void> note_boot(client::Connection& cluster, const std::string& name,
                       const std::string& booted) {
  return send_boot_event(cluster,
                         {.step = wire::BootStep::Booted, .subjects = {name}, .booted = booted});
}

bool sleep_for(const std::stop_token& stop, Duration time) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any{}.wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace rota::provision
