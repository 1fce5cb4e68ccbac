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
  bool checkpoint = false;
  std::string reason;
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

// Something that a job's owner may want to know. It is raised if the job asks for any notice, or
// the site has a script for them. An array raises Start, End and Failed as one job, beside its
// tasks.
struct NotifyOwner {
  std::shared_ptr<const Job> job;  // As it was just afterwards.
  Occasion occasion{};             // Failed comes instead of End.
  std::string note;                // Why, where the job's record does not say.
};

using Effect =
    std::variant<LaunchRun, StopRun, SignalRun, LimitRun, ForgetRun, NotifyAdmins, NotifyOwner>;
using Effects = std::vector<Effect>;

}  // namespace rota::core
