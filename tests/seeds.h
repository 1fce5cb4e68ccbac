#pragma once

#include <cstdlib>

#include "model/index_set.h"

namespace rota {

// The seeds that a test runs: `usual`, or those in ROTA_SEEDS, such as 4711 or 1-100000.
inline IndexSet seeds(const char* usual) {
  const char* chosen = std::getenv("ROTA_SEEDS");
  return IndexSet::parse(chosen != nullptr ? chosen : usual).value();
}

}  // namespace rota
