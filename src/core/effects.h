// What the state machine asks of the world. An effect may leave only after the records that
// changed with it are on disk.
#pragma once

#include <variant>
#include <vector>

#include "model/job.h"

namespace rota::core {

// Read the job's record before the next event.
struct LaunchRun {
  RunKey run;
  std::optional<NodeId> only_node;  // Empty is all of the job's nodes.
  Duration time_left{};
};

struct StopRun {
  NodeId node{};
  RunKey run;
};

struct SignalRun {
  NodeId node{};
  RunKey run;
  std::int32_t signal = 0;
  SignalScope scope{};
};

struct LimitRun {
  NodeId node{};
  RunKey run;
  Duration time_left{};
};

// The node's report is stored.
struct ForgetRun {
  NodeId node{};
  RunKey run;
};

// Rota has taken a node out of service, or put it back, and the admins should know.
struct NotifyAdmins {
  std::string node;
  std::string state;  // "suspect", "down", "drained" or "up".
  std::string reason;
};

using Effect = std::variant<LaunchRun, StopRun, SignalRun, LimitRun, ForgetRun, NotifyAdmins>;
using Effects = std::vector<Effect>;

}  // namespace rota::core
