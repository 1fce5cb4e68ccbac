// The steps of a running job, from its supervisors: the controller learns of them only at its end.
// Supervisors answer the job's owner and root.
#pragma once

#include <string>
#include <vector>

#include "client/connection.h"
#include "launch/step_messages.h"

namespace rota::cli {

struct NodeSurvey {
  std::string node;
  launch::Surveyed answer;
};

struct LiveSteps {
  std::vector<StepRecord> steps;  // By number. Those with no `end` are running.
  std::vector<NodeSurvey> nodes;  // As each node told it, in the job's order.
};

// Empty for a job that is not running, or that its nodes do not have at the moment. It is Denied
// to other users, and Unavailable if a node gives no answer within a few seconds. With `measure`,
// the answers hold samples of the running tasks.
Result<LiveSteps> live_steps(const client::Connection& cluster, const JobView& job,
                             bool measure = false);

// NotFound if no such step is running. KILL counts as cancelling it.
Result<void> signal_step(const client::Connection& cluster, const JobView& job, launch::StepId step,
                         int signal);

}  // namespace rota::cli
