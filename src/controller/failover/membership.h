// Membership: what makes a head one of several. It is a file in the controller's folder, and a
// controller that has none is alone, on SQLite.
#pragma once

#include "controller/etcd/access.h"
#include "model/result.h"
#include "store/replica/replica.h"

namespace rota::controller::failover {

struct Membership {
  etcd::Access access;
  std::string prefix;   // Of the cluster's keys.
  std::string name;     // This head's.
  std::string address;  // Of its controller, for other hosts.
  ROTA_FIELDS(access, prefix, name, address)
};

struct HeadPaths {
  std::string directory;
  std::string config_file;
  std::string store() const { return directory + "/rota.db"; }
};

bool is_on_etcd(const std::string& directory);
Result<Membership> read_membership(const std::string& directory);
Result<void> write_membership(const std::string& directory, const Membership& membership);
Result<void> remove_membership(const std::string& directory);

// Copies the configuration, the authority and the roster into the store.
Result<void> take_shared_files(store::Replica& replica, const HeadPaths& paths);
// Copies them out, and makes this controller's certificate if it has none. A configuration file
// that differs is kept as FILE.old.
Result<void> place_shared_files(store::Replica& replica, const HeadPaths& paths,
                                const std::string& name, bool with_configuration);

}  // namespace rota::controller::failover
