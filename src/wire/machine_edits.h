// What an edit makes of a machine. The controller applies it, and commands tell of it beforehand.
#pragma once

#include <string>

#include "wire/machine_requests.h"

namespace rota::wire {

// An arming was for the port that the machine had, so another MAC address ends it.
Machine edited(Machine machine, const MachineEdit& edit);

// As options of `rota node set`: "--ip 10.0.0.7 --disk ''". Empty if the two are set alike.
std::string describe_change(const Machine& before, const Machine& after);

// "compute", "login" or "compute,login".
std::string roles_text(const Machine& machine);

}  // namespace rota::wire
