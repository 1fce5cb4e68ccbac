// Reading: what one sensor says, whichever its source.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/power_settings.h"

namespace rota::provision {

// By the source's own limits.
enum class SensorHealth : std::uint8_t { Unknown, Ok, Warning, Critical };

struct Reading {
  SensorKind kind{};
  std::string sensor;
  std::optional<double> value;
  std::string unit;
  SensorHealth health = SensorHealth::Unknown;
  std::string detail;  // Such as "failure detected".
};

std::string_view sensor_kind_name(SensorKind kind);
std::string_view sensor_health_name(SensorHealth health);
// "41 C", "failure detected" or "critical".
std::string reading_text(const Reading& reading);
// Finite, and all of `text`.
std::optional<double> parse_sensor_value(std::string_view text);

}  // namespace rota::provision
