// Shelf: values of any size in etcd, written only while the lease holds.
//
// A value is compressed, and cut into parts far below etcd's limit on a request. The parts mean
// nothing until one last transaction, of four steps at most, writes the key that names them.
//
// A write whose outcome is unknown is tried again until it is known, and a try that arrives late
// changes nothing. So a failure is final and has left the key as it was, unless it is Unavailable:
// the lease is then given up, and only the next controller can tell what happened.
#pragma once

#include "controller/failover/lease.h"

namespace rota::controller::failover {

struct Shelved {
  etcd::Revision revision = 0;
  std::uint64_t bytes = 0;  // Roughly what it takes of etcd's quota.
};

class Shelf {
 public:
  Shelf(etcd::Client& client, Lease& lease) : client_(client), lease_(lease) {}

  // For a new key. A small value takes one request to write, and comes with a listing.
  Result<Shelved> add(const std::string& key, const std::string& content);
  // The key holds only a label, so that a listing stays small.
  Result<Shelved> replace(const std::string& key, const std::string& content);
  // A range of keys, with their parts.
  Result<void> remove(const etcd::Keys& keys);
  // Plain steps, for `keys` that have not changed since this client last heard from etcd.
  Result<etcd::Revision> change(const etcd::Keys& keys, std::vector<etcd::Step> steps);

 private:
  Result<Shelved> put(const std::string& key, const std::string& content, bool is_new);
  Result<etcd::Revision> conclude(const etcd::Transaction& transaction, const std::string& label);
  Result<etcd::Outcome> insist(const etcd::Transaction& transaction);

  etcd::Client& client_;
  Lease& lease_;
  bool in_doubt_ = false;  // A try of the last insist() may still take effect.
};

// The steps that delete a range of keys with their parts.
std::vector<etcd::Step> removal_of(const etcd::Keys& keys);
std::uint64_t shelved_bytes(const etcd::Pair& pair);
// The content of a key that was listed, or of what has replaced it. Empty if it is gone.
Result<std::optional<std::string>> unshelve(etcd::Client& client, etcd::Pair pair);

}  // namespace rota::controller::failover
