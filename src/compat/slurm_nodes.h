// Nodes and queues as Slurm describes its nodes and partitions.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/connection.h"
#include "model/cluster_view.h"
#include "model/reservation.h"
#include "model/views.h"

namespace rota::compat {

// Slurm gives a node one base state, and any number of flags.
struct SlurmNodeState {
  enum class Base : std::uint8_t { Down, Idle, Allocated, Mixed };
  Base base = Base::Idle;
  bool completing = false;
  bool drain = false;
  bool maintenance = false;
  bool reserved = false;
  bool not_responding = false;
  bool powered_down = false;
  bool powering_up = false;

  auto operator<=>(const SlurmNodeState&) const = default;
};

SlurmNodeState slurm_node_state(const NodeView& node,
                                const std::vector<ReservationView>& reservations = {});
// As scontrol writes it: "IDLE", "MIXED+DRAIN", "DOWN+NOT_RESPONDING".
std::string node_state_with_flags(const SlurmNodeState& state);
// As sinfo does: "allocated", "draining", "down*"; or "alloc", "drng", "down*".
std::string node_state_word(const SlurmNodeState& state, bool compact);
// Why the node is down or drained. `by` is never empty, and `at` is kNever if it is not known.
std::optional<NodeMark> slurm_node_reason(const NodeView& node);

struct NodeAddress {
  std::string host;  // The node's name if it has no address.
  std::string port;  // Empty then.
};
NodeAddress address_of(const NodeView& node);

// Those of `nodes` that the queue may use, in the same order.
std::vector<const NodeView*> partition_nodes(const QueueOutline& queue,
                                             const std::vector<NodeView>& nodes);
// "n[1-4]".
std::string host_list_of(const std::vector<const NodeView*>& nodes);

struct ClusterSurvey {
  ClusterView cluster;
  std::vector<NodeView> nodes;  // In the natural order of their names.
  std::vector<ReservationView> reservations;
};
Result<ClusterSurvey> survey_cluster(client::Connection& cluster);

}  // namespace rota::compat
