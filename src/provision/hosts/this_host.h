// This host's own /etc, which only the installed clusters that it belongs to may change.
#pragma once

#include "client/installed.h"
#include "provision/hosts/update.h"

namespace rota::provision {

// The blocks that `cluster` has here now, and its authority.
HostUpdate held_on_this_host(const client::Installation& cluster);

// Refuses the update of a cluster that this host is not in. Two clusters would delete each other's
// users, so it takes those of one: the cluster that it computes for, or else its first. A head of
// any cluster takes none.
Result<UpdateReceipt> apply_on_this_host(HostUpdate update);

}  // namespace rota::provision
