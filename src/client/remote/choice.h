// Whether a command is for a cluster that this machine reaches only through its web server.
//
// Every start of `rota` asks, so the usual answer costs one look at a file that does not exist.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rota::client {

// Where `rota web connect` keeps the server's address and the token. Empty without a home.
std::string connection_path();

// $ROTA_SOCKET says no, and then $ROTA_URL says yes. The stored connection counts only where no
// local cluster is chosen, installed or up.
bool uses_remote();

enum class Reach : std::uint8_t {
  Here,         // It needs no cluster, or is no command.
  Remote,       // The server runs it.
  ClusterOnly,  // It needs one of the cluster's hosts.
};

// `name` is a subcommand's, or with `link` that of a link such as sbatch.
Reach reach_of(std::string_view name, bool link);

}  // namespace rota::client
