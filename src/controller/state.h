// What the controller's parts share. Only the event loop's thread touches it.
#pragma once

#include <vector>

#include "controller/journal.h"
#include "core/cluster.h"

namespace rota::controller {

struct State {
  core::Cluster& cluster;
  store::Store& reader;
  Journal& journal;
  Epoch epoch{};
  std::optional<UserId> only_user;
  std::vector<SessionRef> sessions;  // By node id.
};

}  // namespace rota::controller
