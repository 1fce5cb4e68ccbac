// What an agent hands to a supervisor: at its start, and on its socket.
//
// The agent makes the socket before it starts the supervisor, and closes its own copy at once. So
// a run's supervisor is alive exactly while its socket takes connections, and a connection's end
// tells any agent, not only the parent, that the supervisor has gone.
#pragma once

#include <string>
#include <variant>

#include "node/run_record.h"
#include "wire/node_messages.h"

namespace rota::node {

// The descriptors that a supervisor starts with. Its one argument is the path of its record.
inline constexpr int kAssignmentDescriptor = 0;  // A file, whole before the supervisor exists.
inline constexpr int kRecordDescriptor = 3;
inline constexpr int kListenerDescriptor = 4;

struct Assignment {
  wire::Launch launch;
  ProcessMark mark{};
  std::string agent_socket;
  ROTA_FIELDS(launch, mark, agent_socket)
};

// The first frame of a tunnel. It is answered by a wire::Response, and step frames follow.
struct Visit {
  RunKey run;
  UserId user{};
  // Set if the host that says so may speak only for the owners of jobs that it runs.
  std::optional<std::string> compute_node;
  ROTA_FIELDS(run, user, compute_node)
};

// The controller's orders come on the connection that the agent keeps for the run.
using ToSupervisor = std::variant<Visit, wire::Stop, wire::Signal, wire::SetLimit>;

std::string encode_assignment(const Assignment& assignment);
std::string encode_for_supervisor(const ToSupervisor& message);
Result<Assignment> decode_assignment(std::string_view bytes);
Result<ToSupervisor> decode_for_supervisor(std::string_view frame);

// Whether `visit` may start steps in the run of `launch`.
Result<void> check_visit(const Visit& visit, const wire::Launch& launch);

}  // namespace rota::node
