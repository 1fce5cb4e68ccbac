// `scontrol update NodeName=...`. An admin's one mark on a node is a drain.
#include <algorithm>
#include <array>
#include <set>

#include "client/connection.h"
#include "compat/control/commands.h"
#include "model/host_list.h"
#include "model/text.h"

namespace rota::compat::control {
namespace {

enum class NodeChange : std::uint8_t { Reason, Drain, Down, Resume };

struct NodeOrder {
  std::string hosts;
  std::string state;
  std::string reason;
};

struct NodeKey {
  Keyword word;
  std::string NodeOrder::*field = nullptr;
};

constexpr std::string_view kEditNodes = "edit [[nodes]] in the configuration, then reconfigure";
constexpr std::string_view kFoundByAgent = "a node's agent reports that";
constexpr std::string_view kOwnPower = "use `rota power`";

constexpr auto kNodeKeys = std::to_array<NodeKey>({
    {{"NodeName", 3}, &NodeOrder::hosts},
    {{"Reason", 1}, &NodeOrder::reason},
    {{"State", 1}, &NodeOrder::state},
    {{"ActiveFeatures", 3, kEditNodes}},
    {{"AvailableFeatures", 3, kEditNodes}},
    {{"Comment", 3, "use Reason, with State=DRAIN"}},
    {{"CpuBind", 3, "a job is bound to its own CPUs"}},
    {{"Extra", 1, "use Reason, with State=DRAIN"}},
    {{"Features", 1, kEditNodes}},
    {{"Gres", 1, "use `rota device`"}},
    {{"NodeAddr", 5, kFoundByAgent}},
    {{"NodeHostName", 5, kFoundByAgent}},
    {{"ResumeAfter", 3, "use `rota reserve --maintenance`"}},
    {{"Weight", 1, "select nodes by features, or give them a queue of their own"}},
});

struct WantedState {
  Keyword word;
  NodeChange change{};
};

constexpr auto kWantedStates = std::to_array<WantedState>({
    {{"DOWN", 3}, NodeChange::Down},
    {{"DRAIN", 3}, NodeChange::Drain},
    {{"IDLE", 3}, NodeChange::Resume},
    {{"RESUME", 3}, NodeChange::Resume},
    {{"UNDRAIN", 3}, NodeChange::Resume},
    {{"CANCEL_REBOOT", 3, "use RESUME"}},
    {{"FAIL", 3, "use DRAIN"}},
    {{"FUTURE", 3, "use `rota node remove`"}},
    {{"NoResp", 3, "use DRAIN"}},
    {{"POWER_DOWN", 7, kOwnPower}},
    {{"POWER_DOWN_ASAP", 12, kOwnPower}},
    {{"POWER_DOWN_FORCE", 12, kOwnPower}},
    {{"POWER_UP", 7, kOwnPower}},
});

Result<NodeOrder> read_node_order(const std::vector<Assignment>& assignments) {
  NodeOrder order;
  for (const Assignment& given : assignments) {
    const NodeKey* key = find_row(kNodeKeys, given.key);
    if (key == nullptr) {
      return fail("Update of this parameter is not supported: {}{}", in_quotes(given.key),
                  nearest_keyword(given.key, node_keywords()));
    }
    if (key->field == nullptr) return key->word.refusal();
    if (const Result<void> plain = check_plain(given); !plain) return pass_on(plain);
    order.*key->field = given.value;
  }
  return order;
}

Result<NodeChange> change_of(const NodeOrder& order) {
  const bool has_reason = !trim(order.reason).empty();
  if (order.state.empty()) {
    if (has_reason) return NodeChange::Reason;
    return fail("No changes specified; add one, such as State=RESUME");
  }
  const WantedState* state = find_row(kWantedStates, order.state);
  if (state == nullptr) {
    return fail("Invalid input: State={}; use DRAIN, DOWN, RESUME, UNDRAIN or IDLE",
                in_quotes(order.state));
  }
  if (!state->word.cure.empty()) return state->word.refusal();
  if (state->change <= NodeChange::Down && !has_reason) {
    return fail("You must specify a reason when DOWNING or DRAINING a node; add Reason=TEXT");
  }
  return state->change;
}

// All or nothing: no node is changed if one of them cannot be.
Result<std::vector<std::string>> nodes_to_change(const std::vector<NodeView>& nodes,
                                                 const std::string& hosts, NodeChange change) {
  const bool all = upper_case(hosts) == "ALL";
  const Result<std::vector<std::string>> named = parse_host_list(all ? "" : hosts);
  if (!named) return pass_on(named);
  std::set<std::string> unseen{named->begin(), named->end()};
  std::vector<std::string> names;
  for (const NodeView& node : nodes) {
    if (unseen.erase(node.name) == 0 && !all) continue;
    if (change == NodeChange::Reason && !node.drain)
      return fail("{} is not drained, so it has no reason; add State=DRAIN", node.name);
    names.push_back(node.name);
  }
  if (unseen.empty() && !names.empty()) return names;
  return fail("Invalid node name specified: {}; `sinfo -N` lists the nodes",
              in_quotes(unseen.empty() ? hosts : *unseen.begin()));
}

// As when the nodes fail: a job runs again if it may.
int stop_jobs_on(const Manner& manner, client::Connection& cluster,
                 const std::vector<std::string>& names) {
  const std::set<std::string> down{names.begin(), names.end()};
  std::array<Control, 2> orders{Control{.action = Action::Cancel}, {.action = Action::Requeue}};
  const Result<void> scanned =
      cluster.scan({.filter = {.states = {JobState::Running}}}, [&](const JobView& view) {
        const auto is_down = [&down](const std::string& name) { return down.contains(name); };
        if (view.job.array || std::ranges::none_of(view.node_names, is_down)) return;
        const bool again = view.job.spec->requeue && !view.job.spec->interactive;
        orders.at(again ? 1 : 0).filter.refs.push_back({view.job.id});
      });
  if (!scanned) return report_call(manner, "slurm_update", scanned.error());
  int status = 0;
  for (Control& order : orders) {
    if (order.filter.refs.empty()) continue;
    order.filter.states = {JobState::Running};  // One that has ended meanwhile is left alone.
    const Result<std::vector<ControlResult>> results = cluster.control(order);
    if (!results) return report_call(manner, "slurm_update", results.error());
    for (const ControlResult& result : *results) {
      if (result.error && result.error->kind != ErrorKind::WrongState)
        status = report_job(manner, result.job, *result.error);
    }
  }
  return status;
}

}  // namespace

std::vector<Keyword> node_keywords() { return keywords_of(kNodeKeys); }
std::vector<Keyword> node_state_keywords() { return keywords_of(kWantedStates); }

int update_nodes(const Manner& manner, const std::vector<Assignment>& assignments) {
  const Result<NodeOrder> order = read_node_order(assignments);
  const Result<NodeChange> change = order.and_then(change_of);
  if (!change) return report_mistake(change.error().message);
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report_call(manner, "slurm_update", cluster.error());
  const Result<std::vector<std::string>> names = cluster->nodes().and_then(
      [&](const auto& nodes) { return nodes_to_change(nodes, order->hosts, *change); });
  if (!names) return report_call(manner, "slurm_update", names.error());
  const bool drains = *change <= NodeChange::Down;
  const Result<std::vector<wire::NodeResult>> results =
      cluster->change_nodes({.action = drains ? wire::NodeAction::Drain : wire::NodeAction::Resume,
                             .names = *names,
                             .reason = order->reason});
  if (!results) return report_call(manner, "slurm_update", results.error());
  int status = 0;
  for (const wire::NodeResult& result : *results) {
    if (result.error) status = report_call(manner, "slurm_update", *result.error);
  }
  return *change == NodeChange::Down ? status | stop_jobs_on(manner, *cluster, *names) : status;
}

}  // namespace rota::compat::control
