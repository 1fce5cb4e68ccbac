// How the configuration and the listings spell the choices of [boot] and [power]. Each list is in
// the order of its enumerators.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace rota {

inline constexpr auto kUserSourceWords = std::to_array<std::string_view>({"sync", "sssd", "none"});
inline constexpr auto kBootRequestWords =
    std::to_array<std::string_view>({"network", "uefi", "none"});
inline constexpr auto kSensorKindWords =
    std::to_array<std::string_view>({"temperature", "fan", "supply", "room"});
inline constexpr auto kSensorActionWords = std::to_array<std::string_view>({"drain", "shutdown"});

template <typename Enum, std::size_t Count>
std::string_view word_for(Enum value, const std::array<std::string_view, Count>& words) {
  return words.at(static_cast<std::size_t>(value));
}

}  // namespace rota
