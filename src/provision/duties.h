// What `rota boot serve` does on the head, each in a thread of its own. A duty reads the machines
// and the configuration from the controller, waits out its absence, logs with spdlog, and returns
// soon after `stop` is asked for.
#pragma once

#include <stop_token>

namespace rota::provision {

void serve_boots(const std::stop_token& stop);       // DHCP, TFTP and HTTP.
void keep_hosts_alike(const std::stop_token& stop);  // Names and users.
void watch_bmcs(const std::stop_token& stop);        // Console logs and sensors.
void keep_absences(const std::stop_token& stop);     // Rolling reimages and power saving.

}  // namespace rota::provision
