// Which of the site's networks this host is on.
#pragma once

#include <string>
#include <vector>

#include "model/node.h"
#include "model/site.h"

namespace rota::node {

// For each network, an address in it that an interface which is up has. The first in text order,
// so that the answer does not change while the addresses do not.
std::vector<NetworkAddress> own_addresses(const std::vector<Network>& networks);

}  // namespace rota::node
