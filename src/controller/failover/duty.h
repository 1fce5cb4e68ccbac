// Duty: what the active controller of a cluster on etcd has that a lone controller has not.
// It lasts for one term, from winning an election to losing the lease.
#pragma once

#include <functional>
#include <string>

#include "wire/admin_requests.h"

namespace rota::controller::failover {

class Duty {
 public:
  virtual ~Duty() = default;

  // Unavailable once another controller may be active. Ask before anything leaves.
  virtual Result<void> confirm() const = 0;
  // As etcd had it a moment ago.
  virtual wire::FailoverStatus status() const = 0;

  // These two return once every later controller is sure to have the file.
  virtual Result<void> share_roster(const std::string& content) = 0;
  // Takes the file back if `apply` refuses it. The admin who asks is on `host`.
  virtual Result<void> share_configuration(const std::string& host,
                                           const std::function<Result<void>()>& apply) = 0;
};

}  // namespace rota::controller::failover
