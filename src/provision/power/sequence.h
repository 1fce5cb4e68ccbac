// The ordered start and stop of the whole cluster. Both may be repeated after a failure, and then
// go on from where the cluster is.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "provision/power/power.h"
#include "provision/site.h"

namespace rota::provision {

struct SequenceStage {
  PowerStage stage;
  std::vector<Machine> machines;
  std::vector<std::string> unknown;  // Names in the stage that no machine has.
};

// In the order of starting. The machines with a BMC that no stage names are the last. Heads are in
// none.
Result<std::vector<SequenceStage>> plan_sequence(client::Connection& cluster, const Site& site);

struct SequenceRun {
  client::Connection& cluster;
  const Settings& settings;
  std::vector<SequenceStage> stages;
  bool force = false;  // Go on past a failure. When stopping, cut the power of what stays on.
  std::function<void(const std::string&)> tell;  // Of progress, in whole sentences.

  std::vector<PowerOutcome> outcomes;  // Of the machines that it got to.
  std::vector<Error> errors;           // Of the stages themselves.
};

// A stage is over when its `ready` command succeeds, or without one when its hosts' agents are
// connected. After the last, the nodes that stop_cluster() drained are resumed.
void start_cluster(SequenceRun& run);

// Drains every node, and waits for the jobs. After `job_time`, if there is one, it goes on anyway.
void stop_cluster(SequenceRun& run, std::optional<Duration> job_time);

}  // namespace rota::provision
