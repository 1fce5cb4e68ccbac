// Reads sensors at intervals, and drains or shuts down as the thresholds say.
#pragma once

#include <stop_token>

namespace rota::provision {

// Each returns soon after `stop`. They are apart so that slow BMCs do not delay the room's alarm.
void watch_machine_sensors(const std::stop_token& stop);
void watch_room_sensors(const std::stop_token& stop);

}  // namespace rota::provision
