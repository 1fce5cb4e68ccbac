// Slurm's --distribution: the order in which nodes take ranks.
#pragma once

#include <cstdint>
#include <string_view>

#include "model/result.h"

namespace rota {

// The ranks that a node takes at each turn: 0 for block, 1 for cyclic, or plane=SIZE. What follows
// a colon or comma is about sockets, cores and packing, and is passed over.
Result<std::uint32_t> parse_distribution(std::string_view text);

}  // namespace rota
