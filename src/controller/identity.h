// How far a host's word about its caller is believed.
//
// The kernel names the caller to the agent, and the agent's certificate limits whom it may name:
// `compute` the owners of its running jobs, `login` any user but root, `admin` anyone. Only on an
// `admin` host does an admin have an admin's rights.
#pragma once

#include "controller/state.h"
#include "wire/node_messages.h"

namespace rota::controller {

// A request that `only_looks` is allowed from any host, and then shows what anyone may see.
Result<policy::Caller> identify(const State& state, const Session& session, const wire::Call& call,
                                bool only_looks);

}  // namespace rota::controller
