#include "compat/slurm_nodes.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "model/host_list.h"
#include "model/natural_order.h"
#include "model/text.h"

namespace rota::compat {
namespace {

using NodeBase = SlurmNodeState::Base;

struct NodeWords {
  std::string_view full;
  std::string_view compact;
};

NodeBase base_state(const NodeView& node) {
  if (node.state == NodeState::Down) return NodeBase::Down;
  if (node.jobs.empty()) return NodeBase::Idle;
  return node.used.cpus >= node.total.cpus ? NodeBase::Allocated : NodeBase::Mixed;
}

NodeWords base_words(NodeBase base) {
  switch (base) {
    case NodeBase::Down: return {"down", "down"};
    case NodeBase::Idle: return {"idle", "idle"};
    case NodeBase::Allocated: return {"allocated", "alloc"};
    case NodeBase::Mixed: return {"mixed", "mix"};
  }
  return {"unknown", "unk"};
}

NodeWords node_words(const SlurmNodeState& state) {
  const bool idle = state.base == NodeBase::Idle;
  const bool down = state.base == NodeBase::Down;
  if (state.drain) {
    const bool busy = state.completing || (!idle && !down);
    return busy ? NodeWords{"draining", "drng"} : NodeWords{"drained", "drain"};
  }
  if (state.maintenance && idle) return {"maint", "maint"};
  if (state.completing && !down) return {"completing", "comp"};
  if (state.reserved && idle) return {"reserved", "resv"};
  return base_words(state.base);
}

}  // namespace

SlurmNodeState slurm_node_state(const NodeView& node,
                                const std::vector<ReservationView>& reservations) {
  const auto maintains = [&node](const ReservationView& view) {
    return view.reservation.maintenance &&
           std::ranges::find(node.reservations, view.reservation.name) != node.reservations.end();
  };
  const bool down = node.state == NodeState::Down;
  return {.base = base_state(node),
          .completing = node.state == NodeState::Completing,
          .drain = node.drain || node.fault || node.state == NodeState::Suspect,
          .maintenance = std::ranges::any_of(reservations, maintains),
          .reserved = !node.reservations.empty(),
          .not_responding = node.state == NodeState::Unresponsive || (down && !node.illness),
          .powered_down = node.state == NodeState::Asleep,
          .powering_up = node.state == NodeState::Waking || node.state == NodeState::Reimaging};
}

std::string node_state_with_flags(const SlurmNodeState& state) {
  std::string text = upper_case(base_words(state.base).full);
  if (state.completing) text += "+COMPLETING";
  if (state.drain) text += "+DRAIN";
  if (state.maintenance) text += "+MAINTENANCE";
  if (state.reserved) text += "+RESERVED";
  if (state.powered_down) text += "+POWERED_DOWN";
  if (state.not_responding) text += "+NOT_RESPONDING";
  if (state.powering_up) text += "+POWERING_UP";
  return text;
}

std::string node_state_word(const SlurmNodeState& state, bool compact) {
  const NodeWords words = node_words(state);
  const std::string word{compact ? words.compact : words.full};
  if (state.maintenance && word != "maint") return word + '$';
  if (state.powering_up) return word + '#';
  if (state.powered_down) return word + '~';
  return state.not_responding ? word + '*' : word;
}

std::optional<NodeMark> slurm_node_reason(const NodeView& node) {
  for (const std::optional<NodeMark>* mark : {&node.drain, &node.fault, &node.illness}) {
    if (*mark)
      return NodeMark{(*mark)->reason, (*mark)->by.empty() ? "root" : (*mark)->by, (*mark)->at};
  }
  if (node.state == NodeState::Down) return NodeMark{"Not responding", "root", kNever};
  return std::nullopt;
}

NodeAddress address_of(const NodeView& node) {
  const std::size_t colon = node.address.rfind(':');
  if (colon == std::string::npos) return {node.name, ""};
  return {node.address.substr(0, colon), node.address.substr(colon + 1)};
}

std::vector<const NodeView*> partition_nodes(const QueueOutline& queue,
                                             const std::vector<NodeView>& nodes) {
  const std::set<std::string_view> named{queue.nodes.begin(), queue.nodes.end()};
  std::vector<const NodeView*> members;
  for (const NodeView& node : nodes) {
    if (named.empty() || named.contains(node.name)) members.push_back(&node);
  }
  return members;
}

std::string host_list_of(const std::vector<const NodeView*>& nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const NodeView* node : nodes) names.push_back(node->name);
  return format_host_list(names);
}

Result<ClusterSurvey> survey_cluster(client::Connection& cluster) {
  Result<ClusterView> outline = cluster.call<ClusterView>(wire::ClusterRequest{});
  if (!outline) return pass_on(outline);
  Result<std::vector<NodeView>> nodes = cluster.nodes();
  if (!nodes) return pass_on(nodes);
  Result<wire::ReservationList> list =
      cluster.call<wire::ReservationList>(wire::ReservationsRequest{});
  if (!list) return pass_on(list);
  std::ranges::sort(*nodes, naturally_before, &NodeView::name);
  return ClusterSurvey{std::move(*outline), std::move(*nodes), std::move(list->reservations)};
}

}  // namespace rota::compat
