#include "core/allocations.h"

#include <algorithm>

#include "core/allocation_demand.h"
#include "core/allocation_limits.h"
#include "core/lifecycle.h"
#include "core/nodes.h"
#include "model/limits.h"

namespace rota::core {
namespace {

// While jobs wait that cannot use it, an idle allocation only stands in the way of the next.
constexpr Duration kUselessTime = std::chrono::seconds{3};

using Holdings = std::map<std::string, std::vector<NodeId>>;  // The nodes of each allocation.

Holdings holdings_of(const Cluster& cluster) {
  Holdings holdings;
  for (const NodeStatus& node : cluster.nodes) {
    const Node& record = node.record;
    if (record.removed) continue;
    holdings[record.allocation ? record.allocation->id : ""].push_back(record.id);
  }
  return holdings;
}

void set_specimen(Borrowing& borrowing, std::vector<Resources> nodes) {
  borrowing.offer.nodes = std::move(nodes);
  borrowing.specimen = std::make_unique<plan::Planner>(PlannerSettings{});
  std::uint32_t id = 0;
  for (const Resources& resources : borrowing.offer.nodes) {
    borrowing.specimen->set_node(
        {.id = NodeId{id}, .name = std::to_string(id), .resources = resources},
        PromiseCause::AdminChange);
    ++id;
  }
}

// A real allocation replaces the estimate, and a larger one a smaller.
void learn_offer(Cluster& cluster, const std::vector<NodeId>& nodes) {
  Borrowing& borrowing = *cluster.borrowing;
  std::vector<Resources> seen;
  seen.reserve(nodes.size());
  for (const NodeId id : nodes) seen.push_back(cluster.node(id).planned.resources);
  const auto size = [](const std::vector<Resources>& of) {
    const Resources total = total_of(of);
    return std::tuple{total.gpus, total.cpus, total.memory, of.size()};
  };
  if (borrowing.offer_seen && size(seen) <= size(borrowing.offer.nodes)) return;
  borrowing.offer_seen = true;
  set_specimen(borrowing, std::move(seen));
}

void retire(Cluster& cluster, Loan& loan, const std::vector<NodeId>& nodes, PromiseCause cause) {
  if (std::exchange(loan.retired, true)) return;
  for (const NodeId id : nodes) tell_planner(cluster, cluster.node(id), cause);
}

void set_end(Cluster& cluster, const std::vector<NodeId>& nodes, Time until) {
  for (const NodeId id : nodes) {
    NodeStatus& node = cluster.node(id);
    if (std::exchange(node.record.allocation->until, until) == until) continue;
    cluster.unsaved_nodes.insert(id);
    tell_planner(cluster, node, PromiseCause::AdminChange);
  }
}

// A node that is still connected may be of an allocation that is too new for the survey.
void remove_ended(Cluster& cluster, const std::vector<NodeId>& nodes, bool shutting_down) {
  for (const NodeId id : nodes) {
    if (cluster.node(id).connected && !shutting_down) continue;
    on_node_removed(cluster, id, shutting_down ? EndCause::Stopped : EndCause::Lost, cluster.now);
  }
}

void follow(Cluster& cluster, const AllocationSurvey& survey, const std::string& id,
            const std::vector<NodeId>& nodes) {
  const auto live = std::ranges::find(survey.live, id, &Allocation::id);
  if (live != survey.live.end() && !id.empty()) {
    if (live->nodes > 0) set_end(cluster, nodes, std::clamp(live->until, Time{}, kNever));
  } else if (std::ranges::count(survey.closing, id) > 0) {
    retire(cluster, cluster.borrowing->loans[id], nodes, PromiseCause::NodeFailed);
  } else {
    remove_ended(cluster, nodes, survey.shutting_down);
  }
}

AllocationUse take_stock(Cluster& cluster, const std::string& id,
                         const std::vector<NodeId>& nodes) {
  Loan& loan = cluster.borrowing->loans[id];
  AllocationUse use{.id = id};
  for (const NodeId member : nodes) {
    const NodeStatus& node = cluster.node(member);
    ++(node.connected ? use.present : use.absent);
    if (!node.jobs.empty()) note_use(cluster, node.record);
  }
  const auto count = static_cast<std::uint32_t>(nodes.size());
  if (std::exchange(loan.nodes_seen, count) < count) loan.last_used = cluster.now;
  const std::optional<Allocation>& allocation = cluster.node(nodes.front()).record.allocation;
  if (allocation && allocation->nodes == count) learn_offer(cluster, nodes);
  use.used = loan.used;
  return use;
}

bool is_spare(const Cluster& cluster, const Loan& loan, const std::vector<NodeId>& nodes,
              const QueueDemand& demand, Duration idle_time) {
  const std::optional<Allocation>& allocation = cluster.node(nodes.front()).record.allocation;
  if (!allocation || allocation->until >= demand.promised_until) return false;
  const bool whole = nodes.size() >= allocation->nodes;
  const Duration patience =
      demand.allocations > 0 && whole ? std::min(idle_time, kUselessTime) : idle_time;
  return cluster.now > loan.last_used + patience;
}

}  // namespace

void begin_borrowing(Cluster& cluster, AllocationOffer offer) {
  cluster.borrowing = std::make_shared<Borrowing>(Borrowing{.offer = std::move(offer)});
  set_specimen(*cluster.borrowing, cluster.borrowing->offer.nodes);
}

AllocationNeeds on_survey(Cluster& cluster, const AllocationSurvey& survey, Time now) {
  cluster.advance(now);
  Borrowing& borrowing = *cluster.borrowing;
  borrowing.outlook = survey.outlook.substr(0, kMaxNameBytes);
  const Holdings holdings = holdings_of(cluster);
  std::erase_if(borrowing.loans, [&](const auto& loan) { return !holdings.contains(loan.first); });
  AllocationNeeds needs;
  for (const auto& [id, nodes] : holdings) {
    needs.uses.push_back(take_stock(cluster, id, nodes));
    follow(cluster, survey, id, nodes);
  }
  if (!borrowing.offer.renewed) {
    refit_limits(cluster);
    settle(cluster);
    return needs;
  }

  // Jobs that nodes have just come for are no reason to ask for more.
  settle(cluster);
  if (cluster.planner.next_deadline() <= cluster.now) cluster.planner.replan(cluster.now);
  settle(cluster);
  const Duration idle_time = std::clamp<Duration>(survey.idle_time, {}, kMaxDuration);
  const QueueDemand demand = measure_demand(cluster, cluster.now + idle_time);
  needs.wanted = demand.allocations;
  for (AllocationUse& use : needs.uses) {
    Loan& loan = borrowing.loans.at(use.id);
    const std::vector<NodeId>& nodes = holdings.at(use.id);
    if (is_spare(cluster, loan, nodes, demand, idle_time)) {
      retire(cluster, loan, nodes, PromiseCause::NodeDrained);
    }
    use.retired = loan.retired;
  }
  return needs;
}

void note_use(Cluster& cluster, const Node& node) {
  if (!cluster.borrowing || !node.allocation) return;
  Loan& loan = cluster.borrowing->loans[node.allocation->id];
  loan.last_used = cluster.now;
  loan.used = true;
}

bool is_retired(const Cluster& cluster, const Node& node) {
  if (!cluster.borrowing || !node.allocation) return false;
  const auto loan = cluster.borrowing->loans.find(node.allocation->id);
  return loan != cluster.borrowing->loans.end() && loan->second.retired;
}

}  // namespace rota::core
