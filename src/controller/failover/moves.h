// What `rota failover` does to etcd and to this head's folder. All but the checks need this head's
// controller to be stopped.
#pragma once

#include "controller/failover/membership.h"
#include "wire/admin_requests.h"

namespace rota::controller::failover {

// Straight from etcd, so it needs no controller.
Result<wire::FailoverStatus> read_status(const Membership& membership);
// The same without the members of etcd, one of which may be slow to fail.
Result<wire::FailoverStatus> read_head_states(const Membership& membership);
Result<bool> etcd_holds_cluster(const Membership& membership);
// Fails, naming it, if another head's controller runs.
Result<void> check_alone(const Membership& membership);

// Replaces what etcd has of this cluster with this head's store and files.
Result<void> move_to_etcd(const HeadPaths& paths, const Membership& membership);
// Copies the last commits, and deletes the cluster from etcd.
Result<void> empty_etcd(const HeadPaths& paths, const Membership& membership);
// Makes this head a lone one.
Result<void> move_to_sqlite(const HeadPaths& paths, const Membership& membership);

// Fails if this head's store is only partly copied, and so no state that the cluster ever had.
Result<void> check_whole_copy(const HeadPaths& paths);
// For going on from this head's store when etcd cannot say what it lacks. That is a restore.
Result<void> distrust_copy(const HeadPaths& paths);

Result<void> add_head(const Membership& membership);
Result<void> remove_head(const Membership& membership, const std::string& name);

}  // namespace rota::controller::failover
