// A machine as the store keeps it.
#pragma once

#include <string>

#include "model/machine.h"

namespace rota::store {

struct StoredMachine {
  Machine machine;
  // The keys of the last requests of three kinds. A retry must not yield a second token, or give
  // up runs that began since, even if it reaches another controller.
  std::string arm_key;
  std::string claim_key;
  std::string off_key;
  ROTA_FIELDS(machine, arm_key, claim_key, off_key)
};

}  // namespace rota::store
