// Nodes' ssh host keys, which the head keeps so that they outlast a boot.
//
// One authority signs them all. So a single line of known_hosts covers every node, also those that
// are added later.
#pragma once

#include <string>

#include "model/machine.h"
#include "model/result.h"

namespace rota::provision {

struct HostKeys {
  std::string secret_key;
  std::string public_key;
  std::string certificate;  // For the machine's name and address.
  std::string known_hosts;
};

// Has ssh-keygen make what is missing.
Result<HostKeys> host_keys_of(const std::string& state, const Machine& machine);

}  // namespace rota::provision
