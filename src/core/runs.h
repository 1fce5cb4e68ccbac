// A job on its nodes: the launch, the nodes' reports, and the stop.
//
// The nodes stay the job's until each has reported that nothing of the run is left there.
#pragma once

#include <string>

#include "core/cluster.h"
#include "policy/rights.h"

namespace rota::core {

// Event: these nodes, sorted, are done with a run. Repeats and old attempts change nothing.
void on_run_ended(Cluster& cluster, const std::vector<NodeId>& nodes, const RunReport& report,
                  Time now);
// Event: the client of an interactive job is done with it.
Result<void> on_client_finished(Cluster& cluster, const policy::Caller& caller, RunKey run,
                                ExitStatus exit, Time now);

// Event: a run's first launch has left. If the disk held it back past its promise, the record says
// so.
void on_launch_sent(Cluster& cluster, RunKey run, Time now);

void begin_run(Cluster& cluster, Job& job, std::vector<NodeShare> shares);
// Sends a launch again that `node` never got.
void relaunch(Cluster& cluster, Job& job, NodeId node);
// Tells the job's nodes when its time is up.
void send_limit(Cluster& cluster, const Job& job);
Duration time_left(const Cluster& cluster, const Job& job);

// Stops a run for a person. `fate` is the state that follows; Pending is a requeue.
void order_stop(Cluster& cluster, Job& job, JobState fate, std::string note);
// on_run_ended, as a step of another event.
void take_report(Cluster& cluster, const std::vector<NodeId>& nodes, const RunReport& report);
// Takes these nodes, sorted, off a job that holds nodes.
void take_outcome(Cluster& cluster, Job& job, const std::vector<NodeId>& nodes,
                  const RunOutcome& outcome);

void accumulate(Usage& total, const Usage& part);

}  // namespace rota::core
