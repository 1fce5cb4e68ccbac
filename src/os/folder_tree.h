// Measuring and removing a folder that somebody else has filled, and may still be changing.
//
// Both go from descriptor to descriptor, follow no link and enter no mount. Both stop after so many
// entries, so that the caller stays responsive, and neither is limited by the tree's depth.
#pragma once

#include <cstdint>
#include <string>

#include "model/result.h"

namespace rota::os {

// The bytes on disk of the entries that it got to.
std::uint64_t measure_tree(const std::string& path, std::size_t most_entries);

// True if `path` is gone, false if another call is needed, and an error if something that is left
// resists. Adds the bytes that it removes to `freed`.
Result<bool> remove_tree(const std::string& path, std::size_t most_entries, std::uint64_t& freed);

}  // namespace rota::os
