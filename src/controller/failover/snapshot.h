// Snapshot: keeps the pages in etcd up to date, so that the log can be cut. The controller goes on
// committing meanwhile.
//
// Only pages that the log has touched are written. Together they may take half of etcd's quota:
// beyond that, the oldest whose jobs have all ended leave etcd, and stay on the heads' disks.
#pragma once

#include "controller/failover/layout.h"
#include "controller/failover/shelf.h"

namespace rota::controller::failover {

class Snapshot {
 public:
  Snapshot(etcd::Client& client, Lease& lease, store::Replica& replica)
      : client_(client), shelf_(client, lease), replica_(replica) {}

  // Puts the whole store in the place of what etcd has, as a new generation. Nothing else may
  // write to the store.
  Result<void> seed(std::uint64_t quota);
  // Moves the checkpoint to the store's position.
  Result<void> advance(std::uint64_t quota);
  // Leaves etcd only the list of heads.
  Result<void> wipe();

 private:
  using Changes = std::map<store::PageName, std::set<std::int64_t>>;

  Result<void> list_pages();
  Result<Changes> changes_between(std::uint64_t first, std::uint64_t last);
  Result<void> write_all(Checkpoint& checkpoint, std::uint64_t quota);
  Result<void> write_changes(const Checkpoint& checkpoint, std::uint64_t commits);
  Result<void> write_page(const store::PageName& name, const std::set<std::int64_t>& changed);
  Result<void> put(const std::string& key, const std::string& content);
  Result<void> remove(const etcd::Keys& keys);
  Result<std::vector<store::PageName>> surplus(std::uint64_t quota);
  Result<void> conclude(Checkpoint checkpoint, std::uint64_t quota);
  std::uint64_t bytes_of(const etcd::Keys& keys) const;

  etcd::Client& client_;
  Shelf shelf_;
  store::Replica& replica_;
  std::map<std::string, std::uint64_t> sizes_;  // Of the keys under page/; empty until listed.
};

}  // namespace rota::controller::failover
