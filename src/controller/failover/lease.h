// Lease: the right to be the active controller. Any thread may use it.
//
// Two things keep a former controller harmless. etcd refuses its writes, because each carries
// fence(). And it falls silent before etcd lets another in, because it counts the lease from
// before it asked, on a clock that runs while the process or the machine is suspended.
#pragma once

#include <memory>
#include <optional>

#include "controller/etcd/client.h"
#include "controller/failover/membership.h"
#include "controller/failover/ticker.h"

namespace rota::controller::failover {

inline constexpr std::chrono::seconds kLeaseTime{4};

class Lease {
 public:
  // WrongState if another is active, or if this head has been removed.
  static Result<std::unique_ptr<Lease>> win(etcd::Client& client, const Membership& membership);
  // For a process that knows its predecessor on this head to be dead, and so need not wait for it.
  static Result<void> end_own(etcd::Client& client, const Membership& membership);

  Lease(const Membership& membership, etcd::LeaseId id, etcd::Revision won, Duration asked);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  // Lets a standby in at once.
  ~Lease();

  etcd::Guard fence() const;
  // Once it has failed, as Unavailable, it always will.
  Result<void> confirm();
  Failure give_up(const std::string& reason);

 private:
  void renew();

  etcd::Client client_;
  etcd::LeaseId id_;
  etcd::Revision won_;
  std::mutex mutex_;
  Duration good_until_;
  std::optional<Error> end_;
  std::optional<Ticker> renewer_;
};

}  // namespace rota::controller::failover
