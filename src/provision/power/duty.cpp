// The duty that watches BMCs: a thread for each console, and two for the sensors.
#include <spdlog/spdlog.h>

#include <map>
#include <set>
#include <thread>

#include "os/files.h"
#include "provision/duties.h"
#include "provision/power/console_keeper.h"
#include "provision/power/sensor_watch.h"
#include "provision/power/sensors.h"
#include "provision/power/whole_cluster.h"
#include "provision/site.h"

namespace rota::provision {
namespace {

class ConsoleKeepers {
 public:
  ConsoleKeepers() = default;
  ConsoleKeepers(const ConsoleKeepers&) = delete;
  ConsoleKeepers& operator=(const ConsoleKeepers&) = delete;
  ~ConsoleKeepers() { keep_only({}); }

  void follow(const Site& site) {
    const PowerSettings& power = power_settings(site.settings);
    const std::vector<Machine> machines = with_bmcs(site.machines);
    if (!power.keep_consoles || machines.empty()) return keep_only({});
    // While the file of passwords is being edited, the sessions that there are go on.
    const Result<Passwords> passwords = Passwords::read(power.passwords);
    if (!passwords) return complain(passwords.error().message);
    if (const auto held = hold_folder(power.console_folder); !held) {
      return complain(held.error().message);
    }
    std::map<std::string, KeptConsole> wanted;
    for (const Machine& machine : machines) {
      Result<BmcAccess> access = bmc_access(machine, power, passwords);
      if (!access) complain(compose("{}: {}", machine.name, access.error().message));
      if (!access) continue;
      wanted[machine.name] = {
          {power.console_folder, machine.name}, power.console_bytes, std::move(*access)};
    }
    keep_only(wanted);
    for (const auto& [name, console] : wanted) {
      if (keepers_.contains(name)) continue;
      keepers_[name] = {console, std::jthread{keep_console, console}};
    }
  }

 private:
  struct Keeper {
    KeptConsole console;
    std::jthread thread;
  };

  Result<void> hold_folder(const std::string& folder) {
    if (folder == folder_) return {};
    Result<os::Descriptor> lock = os::make_directories(os::parent_path(folder))
                                      .and_then([&] { return os::make_directories(folder, 0700); })
                                      .and_then([&] { return os::lock_file(folder + "/.lock"); });
    if (!lock) return fail("{}; correct console_folder under [power]", lock.error().message);
    lock_ = std::move(*lock);
    folder_ = folder;
    return {};
  }

  // All are told to stop before any is waited for.
  void keep_only(const std::map<std::string, KeptConsole>& wanted) {
    for (auto& [name, keeper] : keepers_) {
      if (!wanted.contains(name) || wanted.at(name) != keeper.console) keeper.thread.request_stop();
    }
    std::erase_if(keepers_, [](const auto& entry) {
      return entry.second.thread.get_stop_token().stop_requested();
    });
  }

  void complain(const std::string& message) {
    if (complaints_.insert(message).second) spdlog::warn("cannot keep consoles: {}", message);
  }

  std::string folder_;
  os::Descriptor lock_;
  std::map<std::string, Keeper> keepers_;
  std::set<std::string> complaints_;
};

}  // namespace

void watch_bmcs(const std::stop_token& stop) {
  const std::jthread machines{[&stop] { watch_machine_sensors(stop); }};
  const std::jthread room{[&stop] { watch_room_sensors(stop); }};
  ConsoleKeepers consoles;
  for (Duration pause{}; sleep_for(stop, pause); pause = std::chrono::seconds{2}) {
    Result<client::Connection> cluster = duty_connection();
    const Result<Site> site = cluster ? read_site(*cluster) : pass_on(cluster);
    if (site) consoles.follow(*site);
  }
}

}  // namespace rota::provision
