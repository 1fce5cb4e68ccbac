// Reads ipmitool's long listing of sensors: a paragraph of "KEY : VALUE" lines for each.
#include <algorithm>
#include <array>

#include "model/text.h"
#include "provision/power/ipmi.h"

namespace rota::provision {
namespace {

struct SdrEntry {
  std::string_view name;
  std::string_view type;
  std::string_view reading;
  std::string_view status;
  std::vector<std::string> states;  // Of a discrete sensor, in lower case.
};

std::vector<SdrEntry> sdr_entries(std::string_view listing) {
  std::vector<SdrEntry> entries;
  std::string_view key;
  for (std::string_view line : split(listing, '\n')) {
    line = trim(line);
    // The events that a sensor could assert are listed in the same form, under other keys.
    if (line.starts_with('[') && line.ends_with(']')) {
      if (key != "States Asserted" || entries.empty()) continue;
      entries.back().states.push_back(lower_case(line.substr(1, line.size() - 2)));
    }
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos || line.starts_with('[')) continue;
    key = trim(line.substr(0, colon));
    const std::string_view value = trim(line.substr(colon + 1));
    if (key == "Sensor ID") entries.push_back({trim(value.substr(0, value.rfind("(0x")))});
    if (entries.empty()) continue;
    if (key.starts_with("Sensor Type")) entries.back().type = value;
    if (key == "Sensor Reading") entries.back().reading = value;
    if (key == "Status") entries.back().status = value;
  }
  return entries;
}

std::optional<SensorKind> sdr_kind(std::string_view type) {
  if (type.starts_with("Temperature")) return SensorKind::Temperature;
  if (type.starts_with("Fan")) return SensorKind::Fan;
  if (type.starts_with("Power Supply") || type.starts_with("Power Unit")) return SensorKind::Supply;
  return std::nullopt;
}

SensorHealth health_of_state(const std::string& state) {
  using enum SensorHealth;
  // The first that matches counts.
  constexpr auto kSigns = std::to_array<std::pair<const char*, SensorHealth>>({
      {"deasserted", Ok},
      {"not exceeded", Ok},
      {"predictive", Warning},
      {"non-critical", Warning},
      {"insufficient", Critical},
      {"redundan", Warning},
      {"degraded", Warning},
      {"fail", Critical},
      {"lost", Critical},
      {"out-of-range", Critical},
      {"error", Critical},
      {"critical", Critical},
      {"non-recoverable", Critical},
      {"exceeded", Critical},
  });
  if (state == "ok" || state == "fully redundant") return Ok;
  for (const auto& [sign, health] : kSigns) {
    if (state.find(sign) != std::string::npos) return health;
  }
  return Ok;
}

// "40 (+/- 0) degrees C", "6000 RPM", "0h" for a discrete sensor, or "No Reading".
void take_sdr_value(std::string_view text, Reading& reading) {
  const std::size_t gap = text.find(' ');
  reading.value = parse_sensor_value(text.substr(0, gap));
  if (!reading.value || gap == std::string_view::npos) return;
  std::string_view unit = trim(text.substr(gap));
  if (unit.starts_with('(')) unit = trim(unit.substr(unit.find(')') + 1));
  if (unit == "degrees F") reading.value = (*reading.value - 32) / 1.8;
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"degrees C", "C"}, {"degrees F", "C"}, {"percent", "%"}, {"Watts", "W"}});
  const auto* known = std::ranges::find(kUnits, unit, [](const auto& pair) { return pair.first; });
  reading.unit = known == kUnits.end() ? unit : known->second;
}

}  // namespace

std::vector<Reading> parse_ipmi_sensors(std::string_view listing) {
  std::vector<Reading> readings;
  for (const SdrEntry& entry : sdr_entries(listing)) {
    const std::optional<SensorKind> kind = sdr_kind(entry.type);
    if (!kind) continue;
    Reading& reading = readings.emplace_back(Reading{*kind, std::string{entry.name}});
    take_sdr_value(entry.reading, reading);
    const bool discrete = entry.reading.ends_with('h') && is_digit(entry.reading.front());
    if (!reading.value && !discrete && entry.states.empty()) continue;
    reading.health = health_of_state(lower_case(entry.status));
    for (const std::string& state : entry.states) {
      reading.health = std::max(reading.health, health_of_state(state));
    }
    reading.detail = join(entry.states, ", ");
  }
  return readings;
}

}  // namespace rota::provision
