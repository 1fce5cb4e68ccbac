// Thresholds: which readings call for an action.
//
// A sensor must be past a threshold several times in a row. A reading that fails says nothing
// either way. Nothing here ever calls for undoing an action, so a sensor that hovers at its
// threshold cannot take a node in and out of service.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "provision/power/sensors.h"

namespace rota::provision {

// False if `rule` is not about that sensor, or the reading cannot tell.
bool is_past(const Threshold& rule, const SensorReport& report, const Reading& reading);

struct SensorAlarm {
  Threshold rule;
  std::string machine;  // Empty for the room.
  std::string reason;   // "threshold hot: CPU Temp reads 91 C".
};

class ThresholdCounter {
 public:
  // An alarm comes again after as many readings, for as long as its cause lasts.
  std::vector<SensorAlarm> take(const SensorReport& report, const PowerSettings& power);

 private:
  // By threshold, sensor, and which of that name it is.
  using Counts = std::map<std::tuple<std::string, std::string, int>, std::int32_t>;
  std::map<std::string, Counts> machines_;
};

}  // namespace rota::provision
