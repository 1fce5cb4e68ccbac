#include "provision/power/reading.h"

#include <array>
#include <charconv>
#include <cmath>

#include "model/compose.h"
#include "model/hardware_words.h"

namespace rota::provision {

std::string_view sensor_kind_name(SensorKind kind) { return word_for(kind, kSensorKindWords); }

std::string_view sensor_health_name(SensorHealth health) {
  constexpr std::array kNames = {"unknown", "ok", "warning", "critical"};
  return kNames.at(static_cast<std::size_t>(health));
}

std::string reading_text(const Reading& reading) {
  if (!reading.value) {
    return reading.detail.empty() ? std::string{sensor_health_name(reading.health)}
                                  : reading.detail;
  }
  return compose("{:g}{}{}{}{}", *reading.value, reading.unit.empty() ? "" : " ", reading.unit,
                 reading.detail.empty() ? "" : ", ", reading.detail);
}

std::optional<double> parse_sensor_value(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const char* end = text.data() + text.size();
  const std::from_chars_result parsed = std::from_chars(text.data(), end, value);
  if (parsed.ec != std::errc{} || parsed.ptr != end || !std::isfinite(value)) return std::nullopt;
  return value;
}

}  // namespace rota::provision
