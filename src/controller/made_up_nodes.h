// MadeUpNodes: the nodes of a cluster in test mode. They have no agents, so what the controller
// sends them goes nowhere; they follow the jobs' records instead, and end each run at its limit.
// Those records are all that they know, so a restart of the controller loses nothing.
#pragma once

#include <set>
#include <unordered_map>

#include "controller/controller.h"
#include "core/cluster.h"

namespace rota::controller {

class MadeUpNodes {
 public:
  MadeUpNodes(core::Cluster& cluster, const Options& options)
      : cluster_(cluster), options_(options) {}

  // After the recovery. Test jobs must never run for real, nor real ones be made believe, so this
  // cancels those that a test left, or refuses to begin a test while real ones have not ended.
  Result<void> start(Time now);
  // Makes the nodes what the configuration says.
  void follow_configuration(Time now);
  void follow(const Records& changes);
  Time next_end() const { return ends_.empty() ? kNever : ends_.begin()->first; }
  void end_runs(Time now);

 private:
  void follow(const Job& job);

  core::Cluster& cluster_;
  const Options& options_;
  std::set<std::pair<Time, JobId>> ends_;
  std::unordered_map<JobId, Time> end_of_;
};

}  // namespace rota::controller
