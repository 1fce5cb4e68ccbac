// What an agent hands to a supervisor: for each run, and then on that run's socket.
//
// The agent makes the run's socket, hands it over, and closes its own copy at once. So a run is
// supervised exactly while its socket takes connections, and a connection's end tells any agent,
// not only the one that launched it, that the supervisor is done or dead.
#pragma once

#include <string>
#include <variant>

#include "node/fence_plan.h"
#include "node/run_record.h"
#include "wire/node_messages.h"

namespace rota::node {

// A supervisor's runs arrive on this descriptor, each as a parcel of three descriptors in one
// packet, so an agent that dies hands over all of a run or nothing.
inline constexpr int kLineDescriptor = 3;
inline constexpr std::size_t kAssignmentFile = 0;
inline constexpr std::size_t kRecordFile = 1;
inline constexpr std::size_t kListener = 2;
inline constexpr std::size_t kParcelSize = 3;

struct Assignment {
  wire::Launch launch;
  ProcessMark mark{};
  std::string agent_socket;
  std::string record_path;
  FencePlan fence;
  ROTA_FIELDS(launch, mark, agent_socket, record_path, fence)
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
