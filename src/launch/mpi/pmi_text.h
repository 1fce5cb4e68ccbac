// The text of PMI, the protocol by which MPICH and its descendants start.
//
// Version 1 has lines of `key=value` between spaces. Version 2 has a length in six characters and
// then `key=value;` pairs, in which a semicolon is doubled. Both open with a line of version 1.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/result.h"

namespace rota::launch::mpi {

enum class PmiVersion : std::uint8_t { One, Two };

inline constexpr std::size_t kLongestPmiValue = 1024;  // With the null that C clients add.

struct PmiMessage {
  std::vector<std::pair<std::string, std::string>> fields;

  // Empty if there is none.
  std::string get(std::string_view key) const;
  bool operator==(const PmiMessage&) const = default;
};

// Takes the first message out of `input`, if it is whole.
Result<std::optional<PmiMessage>> take_pmi_message(std::string& input, PmiVersion version);
std::string format_pmi_message(const PmiMessage& message, PmiVersion version);

// The value of PMI_process_mapping, from each rank's machine. Empty if it would be too long; the
// ranks then compare host names.
std::string process_mapping(const std::vector<std::uint32_t>& machines);

}  // namespace rota::launch::mpi
