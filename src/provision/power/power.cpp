#include "provision/power/power.h"

#include "model/time_text.h"
#include "provision/power/bmc_link.h"
#include "provision/power/parallel.h"
#include "provision/site.h"

namespace rota::provision {
namespace {

using BmcPicks = std::vector<std::size_t>;

// Takes all of the machines through each step before the next. So the controller hears of them
// together, and one that takes minutes to shut down holds no thread meanwhile.
class Switchboard {
 public:
  Switchboard(const std::vector<Machine>& machines, const PowerSettings& power,
              std::stop_token stop)
      : power_(power), stop_(std::move(stop)), links_(machines.size()) {
    const Result<Passwords> passwords = Passwords::read(power.passwords);
    for (const Machine& machine : machines) outcomes_.push_back({machine.name});
    for_each_bmc(machines.size(), power.parallel, [&](std::size_t index) {
      outcomes_[index].state =
          bmc_access(machines[index], power, passwords).and_then([&](BmcAccess access) {
            links_[index] = link_to_bmc(std::move(access), stop_);
            return links_[index]->state();
          });
    });
  }

  // Those that have not failed.
  BmcPicks that_are(PowerState state) const {
    BmcPicks picks;
    for (std::size_t index = 0; index < outcomes_.size(); ++index) {
      if (outcomes_[index].state == state) picks.push_back(index);
    }
    return picks;
  }

  void switch_off(client::Connection& cluster, PowerButton button) {
    report_off(cluster, that_are(PowerState::Off));
    const bool graceful = button == PowerButton::Shutdown;
    const Duration patience = graceful ? power_.shutdown_time : power_.timeout;
    const BmcPicks picks = that_are(PowerState::On);
    each(picks, [&](std::size_t index) { return press(index, button); });
    await(picks, PowerState::Off, patience,
          fail(ErrorKind::WrongState, "it is still on after {}; {}", format_duration(patience),
               graceful ? "`rota power off` cuts its power" : "look at its BMC"),
          [&](const BmcPicks& off) { report_off(cluster, off); });
  }

  // One that is on is reset.
  void boot(client::Connection& cluster, const BmcPicks& picks) {
    if (picks.empty()) return;
    const Result<void> armed = arm(cluster, names(picks));
    each(picks, [&](std::size_t index) {
      const bool on = outcomes_[index].state == PowerState::On;
      return armed.and_then([&] { return request_boot(*links_[index]); }).and_then([&] {
        return press(index, on ? PowerButton::Reset : PowerButton::On);
      });
    });
    await(picks, PowerState::On, power_.timeout,
          fail(ErrorKind::WrongState, "it is still off after {}; look at its BMC and its supplies",
               format_duration(power_.timeout)),
          [](const BmcPicks& /*on*/) {});
    BmcPicks failed = picks;
    std::erase_if(failed, [this](std::size_t index) { return outcomes_[index].state.has_value(); });
    // If this fails too, the arming still runs out.
    if (armed && !failed.empty()) (void)disarm(cluster, names(failed));
  }

  std::vector<PowerOutcome> take() { return std::move(outcomes_); }

 private:
  std::vector<std::string> names(const BmcPicks& picks) const {
    std::vector<std::string> all;
    for (const std::size_t index : picks) all.push_back(outcomes_[index].name);
    return all;
  }

  void each(const BmcPicks& picks, const std::function<Result<void>(std::size_t)>& step) {
    for_each_bmc(picks.size(), power_.parallel, [&](std::size_t pick) {
      const Result<void> done = step(picks[pick]);
      if (!done) outcomes_[picks[pick]].state = pass_on(done);
    });
  }

  Result<void> press(std::size_t index, PowerButton button) {
    return links_[index]->press(button).map([&] { outcomes_[index].changed = true; });
  }

  Result<void> request_boot(BmcLink& link) const {
    if (power_.boot == BootRequest::None) return {};
    Result<void> done = link.boot_from_network(power_.boot == BootRequest::Uefi);
    if (done || done.error().kind != ErrorKind::System) return done;
    return fail(
        ErrorKind::System,
        "{}; if it takes no order to boot from the network, set boot = \"none\" under [power]",
        done.error().message);
  }

  // A BMC may miss a question while it switches, so only its last answer counts.
  void await(BmcPicks picks, PowerState wanted, Duration patience, const Failure& late,
             const std::function<void(const BmcPicks&)>& on_arrival) {
    std::erase_if(picks, [this](std::size_t index) { return !outcomes_[index].state; });
    const auto deadline = std::chrono::steady_clock::now() + patience;
    for (Duration pause{200}; !picks.empty(); pause = std::min(2 * pause, Duration{3000})) {
      const bool last = std::chrono::steady_clock::now() >= deadline;
      for_each_bmc(picks.size(), power_.parallel, [&](std::size_t pick) {
        outcomes_[picks[pick]].state = links_[picks[pick]]->state();
      });
      BmcPicks arrived;
      BmcPicks waiting;
      for (const std::size_t index : picks) {
        (outcomes_[index].state == wanted ? arrived : waiting).push_back(index);
      }
      on_arrival(arrived);
      picks = std::move(waiting);
      if (!picks.empty() && (last || !sleep_for(stop_, pause))) break;
    }
    for (const std::size_t index : picks) {
      if (outcomes_[index].state) outcomes_[index].state = late;
    }
  }

  // If the controller does not hear, it finds out as for any silent node.
  void report_off(client::Connection& cluster, const BmcPicks& picks) const {
    if (picks.empty()) return;
    (void)cluster.call<wire::Done>(wire::BootEvent{
        .key = client::random_key(), .step = wire::BootStep::Off, .subjects = names(picks)});
  }

  const PowerSettings& power_;
  std::stop_token stop_;
  std::vector<std::unique_ptr<BmcLink>> links_;
  std::vector<PowerOutcome> outcomes_;
};

}  // namespace

const PowerSettings& power_settings(const Settings& settings) {
  static const PowerSettings kDefaults;
  return settings.power ? *settings.power : kDefaults;
}

std::vector<PowerOutcome> power_status(const std::vector<Machine>& machines,
                                       const Settings& settings, const std::stop_token& stop) {
  return Switchboard{machines, power_settings(settings), stop}.take();
}

std::vector<PowerOutcome> set_power(client::Connection& cluster,
                                    const std::vector<Machine>& machines, const Settings& settings,
                                    PowerAction action, const std::stop_token& stop) {
  Switchboard board{machines, power_settings(settings), stop};
  BmcPicks booting = board.that_are(PowerState::Off);
  const BmcPicks running = board.that_are(PowerState::On);
  switch (action) {
    case PowerAction::Off: board.switch_off(cluster, PowerButton::Off); return board.take();
    case PowerAction::Shutdown:
      board.switch_off(cluster, PowerButton::Shutdown);
      return board.take();
    case PowerAction::Cycle:
      // Not the BMC's own cycle, which Redfish often lacks, and in which nobody sees it off.
      board.switch_off(cluster, PowerButton::Off);
      booting = board.that_are(PowerState::Off);
      // IPMI wants a second without power.
      if (!running.empty()) sleep_for(stop, std::chrono::seconds{1});
      break;
    case PowerAction::Reset: booting.insert(booting.end(), running.begin(), running.end()); break;
    case PowerAction::On: break;
  }
  board.boot(cluster, booting);
  return board.take();
}

}  // namespace rota::provision
