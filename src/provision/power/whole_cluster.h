// What the orders that hit many nodes at once share.
#pragma once

#include <string>
#include <vector>

#include "client/connection.h"
#include "model/machine.h"

namespace rota::provision {

// Leaves alone a node that is drained already, whose reason may matter more. Names that are no
// nodes are passed over. Gives those that it drained.
Result<std::vector<std::string>> drain_undrained(client::Connection& cluster,
                                                 const std::vector<std::string>& names,
                                                 const std::string& reason);

// Without the heads and this host, whose loss would cut the order short.
Result<std::vector<Machine>> without_heads(client::Connection& cluster,
                                           std::vector<Machine> machines);

Result<std::vector<std::string>> all_node_names(client::Connection& cluster);

// It gives up soon, so that a duty can stop while the controller is away.
Result<client::Connection> duty_connection();

}  // namespace rota::provision
