// What an agent says to a supervisor.
//
// The agent that started a supervisor has a line to it. On that it sends an Assignment and then the
// run's orders. The supervisor answers with an empty frame once the outcome is in the record, if it
// will take another run. Without a line it takes no other.
//
// Only the supervisor holds the socket of its seat open. So it lives exactly while that takes
// connections, and a connection's end tells any later agent that it is done or dead.
#pragma once

#include <string>
#include <variant>

#include "node/fence_plan.h"
#include "node/run_record.h"
#include "wire/node_messages.h"

namespace rota::node {

// What a supervisor starts with.
inline constexpr int kLineDescriptor = 3;
inline constexpr int kRecordDescriptor = 4;
inline constexpr int kListenerDescriptor = 5;

struct Assignment {
  wire::Launch launch;
  ProcessMark mark{};
  std::string agent_socket;
  FencePlan fence;
  ROTA_FIELDS(launch, mark, agent_socket, fence)
};

// The first frame of a tunnel. It is answered by a wire::Response, and step frames follow.
struct Visit {
  RunKey run;
  UserId user{};
  // Set if the host that says so may speak only for the owners of jobs that it runs.
  std::optional<std::string> compute_node;
  ROTA_FIELDS(run, user, compute_node)
};

using ToSupervisor = std::variant<Visit, wire::Stop, wire::Signal, wire::SetLimit, Assignment>;

std::string encode_for_supervisor(const ToSupervisor& message);
Result<ToSupervisor> decode_for_supervisor(std::string_view frame);

// Whether `visit` may start steps in the run of `launch`.
Result<void> check_visit(const Visit& visit, const wire::Launch& launch);

}  // namespace rota::node
