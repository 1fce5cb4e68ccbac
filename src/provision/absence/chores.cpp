#include "provision/absence/chores.h"

#include <algorithm>
#include <map>

#include "client/fleet/fleet.h"
#include "model/text.h"
#include "provision/absence/reimaging.h"
#include "provision/power/power.h"

namespace rota::provision {
namespace {

// It reads MAC addresses. The agent may not be on the machine of its name, as in a personal
// cluster.
constexpr std::string_view kRebootScript =
    "grep -qsxFf - /sys/class/net/*/address && exec reboot\n"
    "echo 'none of its ports has the MAC address of its record' >&2; exit 1";
constexpr Duration kNodeCommandTime = std::chrono::seconds{20};

class ErrandRun {
 public:
  ErrandRun(client::Connection& cluster, const Site& site, const std::vector<Errand>& errands,
            const std::stop_token& stop)
      : cluster_(cluster), site_(site), stop_(stop), chore_(errands.front().chore) {
    for (const Errand& errand : errands) {
      outcomes_[errand.node] = {.errand = errand};
      if (const Machine* machine = site.find(errand.node)) {
        machines_.push_back(*machine);
      } else {
        give_up(errand.node, {"it has no record of its machine; see `rota node`"});
      }
    }
  }

  std::map<std::string, ErrandOutcome> run() && {
    switch (chore_) {
      case Chore::SwitchOff: switch_off(); break;
      case Chore::SwitchOn: switch_all(machines_, PowerAction::On); break;
      case Chore::Restart: switch_all(machines_, PowerAction::Cycle); break;
      case Chore::Reimage: reimage(); break;
      case Chore::CheckImage: check_images(); break;
    }
    return std::move(outcomes_);
  }

 private:
  const Errand& errand_of(const Machine& machine) const {
    return outcomes_.at(machine.name).errand;
  }

  void give_up(const std::string& name, const Error& error) {
    outcomes_.at(name).failed = true;
    outcomes_.at(name).note = error.message;
  }

  void switch_all(const std::vector<Machine>& machines, PowerAction action) {
    if (machines.empty() || stop_.stop_requested()) return;
    for (const PowerOutcome& outcome :
         set_power(cluster_, machines, site_.settings, action, stop_)) {
      if (!outcome.state) give_up(outcome.name, outcome.state.error());
    }
  }

  void switch_off() {
    switch_all(machines_, PowerAction::Shutdown);
    if (stop_.stop_requested()) return;
    std::erase_if(machines_, [this](const Machine& machine) {
      return !std::exchange(outcomes_.at(machine.name).failed, false);
    });
    switch_all(machines_, PowerAction::Off);
  }

  // Whether the machine is still to be rebooted.
  Result<bool> prepare(const Machine& machine) {
    const Errand& errand = errand_of(machine);
    // The daemon's last run got this far.
    if (machine.booted_at >= errand.since) return false;
    return check_reimageable(site_, machine, errand.image)
        .and_then([&](const std::string& /*image*/) -> Result<bool> {
          if (errand.image.empty() || errand.image == machine.image) return true;
          return cluster_
              .call<wire::Done>(wire::EditMachines{{{.name = machine.name, .image = errand.image}}})
              .map([](wire::Done) { return true; });
        });
  }

  void reimage() {
    std::vector<Machine> with_bmc;
    std::vector<Machine> without;
    for (const Machine& machine : machines_) {
      const Result<bool> due = prepare(machine);
      if (!due) give_up(machine.name, due.error());
      if (due.value_or(false))
        (machine.bmc.protocol == BmcProtocol::None ? without : with_bmc).push_back(machine);
    }
    // For the sake of private storage. A node that cannot do it is rebooted all the same.
    if (!with_bmc.empty()) {
      (void)client::run_on_hosts(
          cluster_, {.hosts = names_of(with_bmc), .words = {"sync"}, .timeout = kNodeCommandTime});
    }
    switch_all(with_bmc, PowerAction::Cycle);
    if (without.empty() || stop_.stop_requested()) return;
    if (const Result<void> asked = reboot_by_agents(without); !asked) {
      for (const Machine& machine : without) give_up(machine.name, asked.error());
    }
    std::erase_if(without, [this](const Machine& one) { return !outcomes_.at(one.name).failed; });
    if (!without.empty()) (void)disarm(cluster_, names_of(without));
  }

  Result<void> reboot_by_agents(const std::vector<Machine>& machines) {
    const auto hosts = client::fleet_hosts(cluster_);
    if (!hosts) return pass_on(hosts);
    client::FleetCommand command{.words = {"sh", "-c", std::string{kRebootScript}},
                                 .timeout = kNodeCommandTime};
    for (const Machine& machine : machines) {
      const auto host = std::ranges::find(*hosts, machine.name, &client::FleetHost::name);
      if (host == hosts->end() || !host->connected) {
        give_up(machine.name, {"it has no BMC, and its agent is away; reboot it by hand"});
        continue;
      }
      command.hosts.push_back(machine.name);
      command.input += machine.mac + '\n';
    }
    if (command.hosts.empty()) return {};
    return arm(cluster_, command.hosts)
        .and_then([&] { return client::run_on_hosts(cluster_, command); })
        .map([this](const std::vector<client::HostOutcome>& outcomes) {
          for (const client::HostOutcome& ran : outcomes) {
            // The reboot may well end the command, or the agent before it has answered.
            if (!ran.error && ran.exit.signal == 0 && ran.exit.code != 0)
              give_up(ran.host, {"it would not reboot: " + printable(trim(ran.err))});
          }
        });
  }

  void check_images() {
    for (const Machine& machine : machines_) {
      const Errand& errand = errand_of(machine);
      outcomes_.at(machine.name).note = machine.booted;
      if (const Result<void> right = check_booted(site_, machine, errand.image, errand.since);
          !right) {
        give_up(machine.name, right.error());
      }
    }
  }

  client::Connection& cluster_;
  const Site& site_;
  const std::stop_token& stop_;
  Chore chore_;
  std::vector<Machine> machines_;
  std::map<std::string, ErrandOutcome> outcomes_;
};

}  // namespace

std::vector<ErrandOutcome> run_errands(client::Connection& cluster,
                                       const std::vector<Errand>& errands,
                                       const std::stop_token& stop) {
  const Result<Site> site = read_site(cluster);
  if (!site) return {};
  std::vector<ErrandOutcome> outcomes;
  for (auto& [name, outcome] : ErrandRun{cluster, *site, errands, stop}.run())
    outcomes.push_back(std::move(outcome));
  if (stop.stop_requested()) return {};
  const auto failed = [](const ErrandOutcome& outcome) { return outcome.failed; };
  // Arming needs the controller, so a failure may be no fault of the machine's.
  if (std::ranges::any_of(outcomes, failed) && !read_site(cluster)) std::erase_if(outcomes, failed);
  return outcomes;
}

}  // namespace rota::provision
