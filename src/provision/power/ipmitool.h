// Ipmitool: calls of ipmitool on one BMC, over IPMI 2.0.
//
// The password goes in a file that lives in memory, since anyone can read a process's arguments,
// and its environment ends up in crash reports.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "os/descriptor.h"
#include "os/spawn.h"
#include "provision/power/bmc_link.h"

namespace rota::provision {

struct IpmitoolCall {
  os::Descriptor password;
  os::Command command;  // Its fourth descriptor is `password`.
};

Result<IpmitoolCall> ipmitool_call(const BmcAccess& access, const std::vector<std::string>& words);

// What it printed. Where `access` has no cipher suite, this finds one and leaves it there.
Result<std::string> run_ipmitool(BmcAccess& access, const std::vector<std::string>& words,
                                 Duration limit, const std::stop_token& stop);

// From the stderr of a call that failed. WrongState if another session has the console.
Failure ipmitool_failure(const BmcAccess& access, const std::string& complaints);

}  // namespace rota::provision
