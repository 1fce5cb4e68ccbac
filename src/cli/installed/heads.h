// This host as one of the heads of a cluster on etcd: the steps of `rota failover`, and what a
// backup has to do there. All of them need root.
#pragma once

#include <string>

#include "controller/failover/membership.h"

namespace rota::cli::installed {

struct HeadWishes {
  etcd::Access access;   // What is left out stays as it is.
  std::string host;      // Likewise.
  std::string backup;    // For a new standby to start from.
  bool replace = false;  // What etcd has of the cluster.
  bool force = false;    // Leave etcd without asking it.
};

bool is_head_on_etcd();
Result<controller::failover::Membership> own_membership();
// As its agent's certificate has it.
Result<std::string> own_name();

Result<void> enable_failover(const HeadWishes& wishes);
// Returns once the controller here has caught up.
Result<void> become_standby(const HeadWishes& wishes);
Result<void> dismiss_head(const std::string& name);
Result<void> disable_failover(const HeadWishes& wishes);

// These three do nothing on SQLite. The first gives this head's host.
Result<std::string> prepare_backup_on_etcd();
Result<void> prepare_restore_on_etcd();
Result<void> finish_restore_on_etcd();

}  // namespace rota::cli::installed
