// The life of a controller on etcd: it stands by until it wins an election, serves until it loses
// the lease, and stands by again. A standby listens on no port, so whoever answers is active.
#pragma once

#include "controller/failover/duty.h"
#include "controller/failover/membership.h"
#include "store/store.h"

namespace rota::controller::failover {

// Serves for one term. Success means that the daemon was told to stop.
using Serve = std::function<Result<void>(store::Store& writer, Duty& duty)>;

// `on_ready` is called once, before etcd is first asked. A signal ends a standby where it stands.
Result<void> take_turns(const HeadPaths& paths, const std::function<Result<void>()>& on_ready,
                        const Serve& serve);

}  // namespace rota::controller::failover
