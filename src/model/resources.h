// What a node has and a job takes of it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/fields.h"
#include "model/result.h"

namespace rota {

using Mebibytes = std::int64_t;

struct Resources {
  std::int32_t cpus = 0;
  std::int32_t gpus = 0;
  Mebibytes memory = 0;
  Mebibytes scratch = 0;

  bool operator==(const Resources&) const = default;
  Resources operator+(const Resources& other) const {
    return {cpus + other.cpus, gpus + other.gpus, memory + other.memory, scratch + other.scratch};
  }
  Resources operator-() const { return {-cpus, -gpus, -memory, -scratch}; }
  Resources operator-(const Resources& other) const { return *this + -other; }
  bool fits_in(const Resources& room) const {
    return cpus <= room.cpus && gpus <= room.gpus && memory <= room.memory &&
           scratch <= room.scratch;
  }
  ROTA_FIELDS(cpus, gpus, memory, scratch)
};

// 4G, 4gb, 4GiB, 1.5G, 4096M, 512K (rounded up); a bare number is MiB. At most kMaxMemoryMib.
Result<Mebibytes> parse_memory(std::string_view text);
// "4G", "1500M": exact, in a form that parse_memory reads back.
std::string format_memory(Mebibytes memory);

}  // namespace rota
