#include "cli/boot/status.h"

#include "cli/installed/host.h"
#include "cli/json_values.h"
#include "cli/output.h"
#include "cli/table.h"
#include "model/text.h"
#include "os/files.h"
#include "provision/boot/network.h"
#include "provision/boot/status.h"

namespace rota::cli::admin {
namespace {

bool boot_server_runs(const std::string& socket) {
  if (socket == installed::here().socket())
    return installed::running_process(installed::kBoot) != 0;
  const Result<os::Descriptor> lock = os::lock_file(os::parent_path(socket) + "/boot.lock");
  return !lock && lock.error().kind == ErrorKind::WrongState;
}

std::string boot_summary(bool runs, const std::string& trouble, const BootSettings& boot) {
  if (!runs) return "The boot server is not running; `rota boot start` starts it.";
  if (!trouble.empty()) return compose("No machine can boot: {}.", printable(trouble));
  if (boot.interface.empty()) return "The boot server runs, but [boot] names no interface.";
  return compose("The boot server serves {} at {}.", boot.interface, provision::head_url(boot));
}

}  // namespace

int print_boot_status(const provision::Site& site, const std::string& socket, bool json) {
  const BootSettings& boot = boot_settings(site.settings);
  const provision::BootStatus status{socket};
  const bool runs = boot_server_runs(socket);
  const std::string trouble = runs ? status.trouble() : "";
  Json machines = Json::array();
  Table table{{{"NAME"}, {"ARMED"}, {"BOOTED"}, {"TROUBLE"}}};
  for (const Machine& machine : site.machines) {
    const bool armed = machine.armed_until && *machine.armed_until > wall_clock();
    const Result<void> fit =
        boot.interface.empty() ? Result<void>{} : provision::check_bootable(machine, boot);
    const std::string failure = fit ? status.failure(machine.name) : fit.error().message;
    table.add_row({machine.name, armed ? "yes" : "no",
                   machine.booted.empty() ? "-" : machine.booted, failure.empty() ? "-" : failure});
    machines.push_back({{"name", machine.name},
                        {"armed", armed},
                        {"booted", text_or_null(machine.booted)},
                        {"booted_at", time_or_null(machine.booted_at)},
                        {"trouble", text_or_null(failure)}});
  }
  if (json) {
    Json strangers = Json::array();
    for (const Sighting& sighting : site.sightings) strangers.push_back(sighting.mac);
    print_line(text_of({{"running", runs},
                        {"interface", text_or_null(boot.interface)},
                        {"trouble", text_or_null(trouble)},
                        {"machines", machines},
                        {"unknown", strangers}}));
  } else {
    print_line(boot_summary(runs, trouble, boot));
    if (!table.empty()) table.print();
    for (const Sighting& sighting : site.sightings) {
      print_line(compose("{} asked to boot; `rota node adopt` gives it a name.", sighting.mac));
    }
  }
  return runs && trouble.empty() ? 0 : kFailure;
}

}  // namespace rota::cli::admin
