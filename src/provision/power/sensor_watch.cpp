#include "provision/power/sensor_watch.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <future>
#include <list>
#include <set>

#include "model/host_list.h"
#include "model/text.h"
#include "provision/power/bmc_link.h"
#include "provision/power/thresholds.h"
#include "provision/power/whole_cluster.h"
#include "provision/site.h"

namespace rota::provision {
namespace {

// The audit log has it before it happens, and has it once.
void shut_down_for_alarm(std::vector<Machine> machines, const Settings& settings,
                         const std::string& reason, const std::stop_token& stop) {
  Result<client::Connection> cluster = duty_connection();
  if (!cluster)
    return spdlog::error("cannot shut down for {}: {}", reason, cluster.error().message);
  const auto keep = [&machines](const std::vector<PowerOutcome>& outcomes, const auto& wanted) {
    std::vector<Machine> kept;
    for (std::size_t index = 0; index < outcomes.size(); ++index) {
      if (wanted(outcomes[index])) kept.push_back(machines[index]);
    }
    machines = std::move(kept);
    return !machines.empty();
  };
  const auto announce = [&](const char* verb) {
    const std::string action =
        compose("{} {}: {}", verb, format_host_list(names_of(machines)), reason);
    spdlog::warn("{}", action);
    (void)cluster->note_in_admin_log(action);
  };
  const auto has_failed = [](const PowerOutcome& outcome) {
    if (!outcome.state) spdlog::error("{}: {}", outcome.name, outcome.state.error().message);
    return !outcome.state;
  };
  const auto is_on = [&](const PowerOutcome& outcome) {
    return !has_failed(outcome) && *outcome.state == PowerState::On;
  };
  if (!keep(power_status(machines, settings, stop), is_on)) return;
  announce("shut down");
  const auto asked = set_power(*cluster, machines, settings, PowerAction::Shutdown, stop);
  if (stop.stop_requested() || !keep(asked, has_failed)) return;
  announce("power off");
  keep(set_power(*cluster, machines, settings, PowerAction::Off, stop), has_failed);
}

class SensorWatch {
 public:
  SensorWatch(bool room, std::stop_token stop) : room_(room), stop_(std::move(stop)) {}

  void run() {
    // A shorter interval, after a reload, need not wait out the longer.
    constexpr Duration kLongestPause = std::chrono::seconds{5};
    Duration pause{};
    while (sleep_for(stop_, pause)) {
      Result<client::Connection> cluster = duty_connection();
      const Result<Site> site = cluster ? read_site(*cluster) : pass_on(cluster);
      pause = kLongestPause;
      if (!site) continue;
      const Duration interval = power_settings(site->settings).sensor_interval;
      if (!read_at_ || std::chrono::steady_clock::now() >= *read_at_ + interval) {
        read_at_ = std::chrono::steady_clock::now();
        look(*cluster, *site);
      }
      const auto left = *read_at_ + interval - std::chrono::steady_clock::now();
      pause = std::clamp(std::chrono::ceil<Duration>(left), Duration{100}, kLongestPause);
    }
  }

 private:
  struct Shutdown {
    std::vector<std::string> names;
    std::future<void> done;
  };

  struct Refusal {
    BmcAccess access;
    std::chrono::steady_clock::time_point retry_at;
  };

  // Leaves out those whose BMC has lately refused what it would be told again.
  std::vector<SensorReport> read_machines(const Site& site, const PowerSettings& power) {
    const Result<Passwords> passwords = Passwords::read(power.passwords);
    std::vector<Machine> machines = with_bmcs(site.machines);
    std::erase_if(machines, [&](const Machine& machine) {
      const auto last = refusals_.find(machine.name);
      return last != refusals_.end() && std::chrono::steady_clock::now() < last->second.retry_at &&
             bmc_access(machine, power, passwords) == last->second.access;
    });
    std::vector<SensorReport> reports = read_sensors(machines, power, stop_);
    for (std::size_t index = 0; index < machines.size(); ++index) {
      const SensorReport& report = reports[index];
      refusals_.erase(report.machine);
      if (report.readings || report.readings.error().kind != ErrorKind::Denied) continue;
      if (Result<BmcAccess> access = bmc_access(machines[index], power, passwords)) {
        refusals_[report.machine] = {std::move(*access),
                                     std::chrono::steady_clock::now() + kPauseWhenRefused};
      }
    }
    return reports;
  }

  void look(client::Connection& cluster, const Site& site) {
    const PowerSettings& power = power_settings(site.settings);
    const bool wanted = std::ranges::any_of(power.thresholds, [this](const Threshold& rule) {
      return (rule.kind == SensorKind::Room) == room_;
    });
    if (!wanted) return;
    const std::vector<SensorReport> reports =
        room_ ? std::vector{read_room(power, stop_)} : read_machines(site, power);
    for (const SensorReport& report : reports) {
      if (stop_.stop_requested()) return;
      note_trouble(report);
      for (const SensorAlarm& alarm : counter_.take(report, power)) {
        const Result<void> done = act(cluster, site, alarm);
        if (!done) spdlog::error("cannot act on {}: {}", alarm.reason, done.error().message);
      }
    }
  }

  // Once, when it begins or changes.
  void note_trouble(const SensorReport& report) {
    const std::string trouble = report.readings ? "" : report.readings.error().message;
    if (std::exchange(troubles_[report.machine], trouble) == trouble) return;
    const std::string source = room_ ? "the room" : report.machine;
    if (trouble.empty()) return spdlog::info("the sensors of {} can be read again", source);
    spdlog::warn("cannot read the sensors of {}: {}", source, trouble);
  }

  Result<void> act(client::Connection& cluster, const Site& site, const SensorAlarm& alarm) {
    Result<std::vector<std::string>> names = room_ ? alarm.rule.nodes : std::vector{alarm.machine};
    if (names->empty()) names = all_node_names(cluster);
    if (!names) return pass_on(names);
    const std::string reason = printable(alarm.reason);
    const Result<std::vector<std::string>> drained = drain_undrained(cluster, *names, reason);
    if (!drained) return pass_on(drained);
    if (!drained->empty()) spdlog::warn("drain {}: {}", format_host_list(*drained), reason);
    if (alarm.rule.action != SensorAction::Shutdown) return {};

    std::set<std::string> wanted{names->begin(), names->end()};
    shutdowns_.remove_if([](const Shutdown& shutdown) {
      return shutdown.done.wait_for(Duration{}) == std::future_status::ready;
    });
    for (const Shutdown& shutdown : shutdowns_) {
      for (const std::string& name : shutdown.names) wanted.erase(name);
    }
    Result<std::vector<Machine>> machines = without_heads(cluster, with_bmcs(site.machines));
    if (!machines) return pass_on(machines);
    std::erase_if(*machines,
                  [&](const Machine& machine) { return !wanted.contains(machine.name); });
    if (machines->empty()) return {};
    shutdowns_.push_back(
        {names_of(*machines), std::async(std::launch::async, shut_down_for_alarm, *machines,
                                         site.settings, reason, stop_)});
    return {};
  }

  bool room_;
  std::stop_token stop_;
  std::optional<std::chrono::steady_clock::time_point> read_at_;
  ThresholdCounter counter_;
  std::map<std::string, std::string> troubles_;
  std::map<std::string, Refusal> refusals_;
  std::list<Shutdown> shutdowns_;  // They take minutes, in which the readings go on.
};

}  // namespace

void watch_machine_sensors(const std::stop_token& stop) { SensorWatch{false, stop}.run(); }
void watch_room_sensors(const std::stop_token& stop) { SensorWatch{true, stop}.run(); }

}  // namespace rota::provision
