// The controller daemon: feeds events to core/ and carries out its effects.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/ids.h"
#include "model/result.h"
#include "model/settings.h"

namespace rota::controller {

struct Options {
  std::string directory;            // Holds the store, and the credentials in tls/.
  std::string config_file;          // Empty is the defaults.
  std::string address;              // To listen on.
  std::optional<UserId> only_user;  // A personal cluster's owner, who is also its admin.
  // A personal cluster's nodes; empty is any. A stored node that is not among them is gone for
  // good: it is not listed or planned on, and what ran there was stopped by `rota down`.
  std::vector<std::string> only_nodes;
  bool test_mode = false;  // Whatever the file says.
  NodeSettings test_size;  // Of made-up nodes, instead of what [[nodes]] or this host has.
};

// Serves until SIGTERM or SIGINT. Once it listens, DIRECTORY/address holds the real address.
// On etcd that file only says that the daemon runs: it listens while it is the active one.
Result<void> run(const Options& options);

}  // namespace rota::controller
