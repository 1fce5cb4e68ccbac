// Reading the sensors of machines and of the room.
#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "provision/power/power.h"
#include "provision/power/reading.h"

namespace rota::provision {

struct SensorReport {
  std::string machine;  // Empty for the room.
  Result<std::vector<Reading>> readings;
  bool off = false;  // Its fans stand still, and that is no fault.
};

// One report for each machine, in their order.
std::vector<SensorReport> read_sensors(const std::vector<Machine>& machines,
                                       const PowerSettings& power,
                                       const std::stop_token& stop = {});
// For a site that has a room script.
SensorReport read_room(const PowerSettings& power, const std::stop_token& stop = {});

// Lines of NAME VALUE [UNIT]. One without a number is a sensor with no reading, and spoils no
// other.
Result<std::vector<Reading>> parse_room_readings(std::string_view text);

std::vector<Machine> with_bmcs(std::vector<Machine> machines);

}  // namespace rota::provision
