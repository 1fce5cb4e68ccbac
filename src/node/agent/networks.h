// Which of the site's networks this host is on.
#pragma once

#include <string>
#include <vector>

#include "model/node.h"
#include "model/site.h"

namespace rota::node {

// Whether `address` is in `subnet`, such as 10.1.0.0/16 or fd00:1::/64. False if either is
// malformed.
bool is_in_subnet(const std::string& address, const std::string& subnet);
// For each network, an address in it that an interface which is up has. The first in text order,
// so that the answer does not change while the addresses do not.
std::vector<NetworkAddress> own_addresses(const std::vector<Network>& networks);

}  // namespace rota::node
