// How `rota config check --json` writes the value of a setting.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "model/time.h"

namespace rota::cli {

using SettingsJson = nlohmann::ordered_json;

template <typename T>
SettingsJson or_null(const std::optional<T>& value) {
  return value ? SettingsJson(*value) : SettingsJson();
}

inline SettingsJson text_or_null(const std::string& text) {
  return text.empty() ? SettingsJson() : SettingsJson(text);
}

inline SettingsJson seconds_json(Duration duration) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(duration);
  return whole == duration ? SettingsJson(whole.count())
                           : SettingsJson(std::chrono::duration<double>{duration}.count());
}

inline SettingsJson seconds_json(std::optional<Duration> duration) {
  return duration ? seconds_json(*duration) : SettingsJson();
}

}  // namespace rota::cli
