// Switching machines through their BMCs, many at once, each exchange within [power]'s time-out.
// Every function gives one outcome for each machine, in their order; one that fails holds up no
// other. No error holds a password.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "client/connection.h"
#include "model/machine.h"
#include "model/power_settings.h"
#include "model/settings.h"

namespace rota::provision {

enum class PowerState : std::uint8_t { Off, On };

enum class PowerAction : std::uint8_t {
  On,        // Leaves alone a machine that is on, and does not arm it.
  Off,       // At once.
  Shutdown,  // Asks the operating system, and fails if it is not off within `shutdown_time`.
  Cycle,     // This and Reset switch on a machine that is off.
  Reset,
};

struct PowerOutcome {
  std::string name;
  Result<PowerState> state;  // As the BMC confirmed it. An error does not repeat the name.
  bool changed = false;
};

// The file's [power], or the defaults.
const PowerSettings& power_settings(const Settings& settings);

std::vector<PowerOutcome> power_status(const std::vector<Machine>& machines,
                                       const Settings& settings, const std::stop_token& stop = {});

// Asks nobody, and writes nothing in the audit log. A machine that is about to boot is armed and
// told to boot from the network. `stop` cuts the waits short.
std::vector<PowerOutcome> set_power(client::Connection& cluster,
                                    const std::vector<Machine>& machines, const Settings& settings,
                                    PowerAction action, const std::stop_token& stop = {});

}  // namespace rota::provision
