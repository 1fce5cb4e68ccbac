// LedgerScan: meets every run that has a part in a range once, job by job.
//
// The runs that go on are copied as the scan is made, and the range ends by then. So one that ends
// meanwhile is taken from the copy and not from the ledger, and one that starts is out of range.
#pragma once

#include <functional>
#include <vector>

#include "core/cluster.h"
#include "store/ledger.h"

namespace rota::controller {

class LedgerScan {
 public:
  using Visit = std::function<void(const LedgerEntry&)>;

  // On the loop. `range` must end by the cluster's `now`.
  LedgerScan(const core::Cluster& cluster, Interval range);

  // On any thread, once all changes up to the scan's making are stored. True if it is finished.
  Result<bool> advance(store::Database& database, const Visit& visit);

 private:
  void visit_running_below(JobId job, const Visit& visit);

  Interval range_;
  std::vector<LedgerEntry> running_;  // Those not visited yet, the lowest id last.
  bool begun_ = false;
  store::LedgerWalk walk_;
};

}  // namespace rota::controller
