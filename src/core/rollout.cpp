#include "core/rollout.h"

#include <algorithm>

#include "core/absences.h"
#include "core/lifecycle.h"
#include "core/nodes.h"
#include "core/reservations.h"
#include "model/host_list.h"
#include "model/limits.h"
#include "model/natural_order.h"
#include "model/text.h"
#include "model/time_text.h"
#include "plan/absence.h"

namespace rota::core {
namespace {

// Each planned turn gives its node a class of its own, and takes a place in the planner's window.
constexpr std::int64_t kTurnsPlanned = 16;
constexpr Duration kShortestTurn = std::chrono::seconds{5};
constexpr Duration kLongestTurn = std::chrono::days{1};
constexpr Duration kLeastHearingTime = std::chrono::seconds{2};
constexpr Duration kLongestUnattended = std::chrono::seconds{15};

void set_turn(Cluster& cluster, NodeStatus& node, TurnState state, std::string note = {}) {
  note.resize(std::min(note.size(), kMaxNameBytes));
  node.record.turn = {cluster.absences->rollout, state, cluster.now, std::move(note)};
  cluster.unsaved_nodes.insert(node.record.id);
}

std::vector<NodeId> being_reimaged(const Cluster& cluster) {
  std::vector<NodeId> nodes;
  for (const NodeId id : cluster.absences->absent) {
    if (is_away(cluster.node(id).record, AbsenceKind::Reimaging)) nodes.push_back(id);
  }
  return nodes;
}

void take_terms(Cluster& cluster, const RolloutTerms& terms) {
  cluster.absences->rollout = terms;
  cluster.planner.set_counter(std::string{kReimageCounter},
                              static_cast<std::int32_t>(terms.at_once), PromiseCause::AdminChange);
}

Result<std::vector<NodeId>> check_reimage(const Cluster& cluster, const ReimageOrder& order) {
  const RolloutTerms& terms = order.terms;
  if (cluster.borrowing) return fail("the nodes of this cluster are Slurm's, and have no images");
  if (!cluster.absences->in_line.empty()) {
    return fail(ErrorKind::WrongState,
                "a reimage is under way; see `rota reimage --status`, and wait for it or end it "
                "with `rota reimage --cancel`");
  }
  if (const std::vector<NodeId> last = being_reimaged(cluster); !last.empty()) {
    return fail(ErrorKind::WrongState,
                "the last reimage still has {}; `rota reimage --wait` waits for it",
                format_host_list(names_of(cluster, last)));
  }
  if (order.nodes.empty()) return fail("name the nodes to reimage, as in n[1-16]");
  if (terms.at_once < 1 || terms.at_once > kMaxCount)
    return fail("--at-once must be from 1 to {}", kMaxCount);
  if (terms.time < kShortestTurn || terms.time > kLongestTurn) {
    return fail("--time is what one node may take to come back; give from {} to {}",
                format_duration(kShortestTurn), format_duration(kLongestTurn));
  }
  if (std::max(terms.image.size(), terms.key.size()) > kMaxNameBytes)
    return fail("the image's name is too long; `rota image list` shows the images");
  std::vector<NodeId> nodes;
  for (const std::string& name : order.nodes) {
    const std::optional<NodeId> id = find_node(cluster, name);
    if (!id) {
      return fail(ErrorKind::NotFound,
                  "{} has not joined as a node that runs jobs; boot it with `rota power cycle`",
                  in_quotes(name));
    }
    nodes.push_back(*id);
  }
  return nodes;
}

void begin_turn(Cluster& cluster, NodeStatus& node, Time until) {
  cluster.absences->in_line.erase(node.record.id);
  cluster.absences->booked.erase(node.record.id);
  set_turn(cluster, node, TurnState::UnderWay);
  begin_absence(cluster, node, AbsenceKind::Reimaging, until, cluster.absences->rollout.time);
}

// The plan has no use for these, and so no place. One that is down goes last, as it is the
// likeliest to stop the rollout.
void begin_unplanned_turns(Cluster& cluster) {
  const Absences& absences = *cluster.absences;
  const auto is_down = [&cluster](NodeId id) { return cluster.node(id).record.down; };
  const bool all_down = std::ranges::all_of(absences.in_line, is_down);
  std::size_t under_way = being_reimaged(cluster).size();
  for (const NodeId id : std::set{absences.in_line}) {
    if (under_way >= absences.rollout.at_once) return;
    NodeStatus& node = cluster.node(id);
    if (node.planned.up || !node.jobs.empty() || is_down(id) != all_down) continue;
    if (node.record.absence) end_absence(cluster, node);
    const Time until = cluster.now + absences.rollout.time;
    begin_turn(cluster, node, until);
    hold_until(cluster, node, until, PromiseCause::AdminChange);
    ++under_way;
  }
}

Time free_from(const Cluster& cluster, const NodeStatus& node) {
  Time time = node.record.absence ? node.record.absence->until : cluster.now;
  for (const JobId id : node.jobs) time = std::max(time, run_deadline(cluster.jobs.at(id)));
  return time;
}

void plan_turns(Cluster& cluster) {
  Absences& absences = *cluster.absences;
  std::int64_t room =
      kTurnsPlanned - std::ranges::count_if(absences.booked, [&cluster](NodeId id) {
        return cluster.planner.standing(plan::reimage_id(id))->stage != plan::Stage::Parked;
      });
  if (room <= 0) return;
  std::vector<std::pair<Time, const Node*>> next;
  for (const NodeId id : absences.in_line) {
    const NodeStatus& node = cluster.node(id);
    if (node.planned.up && !absences.booked.contains(id))
      next.emplace_back(free_from(cluster, node), &node.record);
  }
  std::ranges::sort(next, [](const auto& left, const auto& right) {
    if (left.first != right.first) return left.first < right.first;
    return naturally_before(left.second->name, right.second->name);
  });
  for (const auto& [time, record] : next) {
    if (room-- == 0) break;
    absences.booked.insert(record->id);
    cluster.planner.add(
        absence_request(cluster, *record, AbsenceKind::Reimaging, absences.rollout.time),
        cluster.now);
  }
}

}  // namespace

Result<void> on_reimage(Cluster& cluster, const policy::Caller& caller, const ReimageOrder& order,
                        Time now) {
  cluster.advance(now);
  if (Result<void> allowed = policy::require_admin(caller, "reimage nodes"); !allowed)
    return allowed;
  if (!order.terms.key.empty() && order.terms.key == cluster.absences->rollout.key) return {};
  const Result<std::vector<NodeId>> nodes = check_reimage(cluster, order);
  if (!nodes) return pass_on(nodes);
  if (order.dry_run) return {};

  for (NodeStatus& node : cluster.nodes) {
    if (std::exchange(node.record.turn, std::nullopt)) cluster.unsaved_nodes.insert(node.record.id);
  }
  take_terms(cluster, order.terms);
  for (const NodeId id : *nodes) {
    set_turn(cluster, cluster.node(id), TurnState::Waiting);
    cluster.absences->in_line.insert(id);
  }
  cluster.audit(caller, compose("reimage {}{}, {} at once", format_host_list(order.nodes),
                                order.terms.image.empty() ? "" : " with " + order.terms.image,
                                order.terms.at_once));
  return {};
}

Result<void> on_cancel_rollout(Cluster& cluster, const policy::Caller& caller, Time now) {
  cluster.advance(now);
  return policy::require_admin(caller, "cancel a reimage").map([&] {
    if (cluster.absences->in_line.empty() && being_reimaged(cluster).empty()) return;
    cluster.audit(caller, "cancel the reimage");
    stop_rollout(cluster, "cancelled by " + caller.user.name);
  });
}

RolloutView view_of_rollout(const Cluster& cluster) {
  const Absences& absences = *cluster.absences;
  RolloutView view{.terms = absences.rollout,
                   .attended = absences.attended >= cluster.now - kLongestUnattended};
  for (const NodeStatus& node : cluster.nodes) {
    const std::optional<Turn>& turn = node.record.turn;
    if (!turn) continue;
    const bool waits = turn->state == TurnState::Waiting;
    view.turns.push_back({node.record.name, turn->state,
                          waits ? planned_turn(cluster, node.record.id) : turn->at, turn->note});
  }
  std::ranges::sort(view.turns, naturally_before, &TurnView::node);
  return view;
}

std::optional<Time> planned_turn(const Cluster& cluster, NodeId id) {
  const std::optional<plan::Standing> standing = cluster.planner.standing(plan::reimage_id(id));
  return standing && standing->stage >= plan::Stage::Planned ? standing->expected : std::nullopt;
}

void advance_rollout(Cluster& cluster) {
  if (cluster.absences->in_line.empty()) return;
  // A turn that has just started in the plan must be counted.
  settle(cluster);
  begin_unplanned_turns(cluster);
  plan_turns(cluster);
  settle(cluster);
}

void begin_planned_turn(Cluster& cluster, NodeId id) {
  // The rollout may have stopped since the planner decided.
  if (!cluster.absences->booked.contains(id)) return;
  begin_turn(cluster, cluster.node(id),
             *planned_turn(cluster, id) + cluster.absences->rollout.time);
}

void finish_turn(Cluster& cluster, NodeStatus& node, bool failed, const std::string& note) {
  set_turn(cluster, node, failed ? TurnState::Failed : TurnState::Done, note);
  if (!failed) return end_absence(cluster, node);
  give_up_absence(cluster, node, "its reimage failed: " + node.record.turn->note);
  stop_rollout(cluster, "the rollout stopped at " + node.record.name);
}

Time turn_deadline(const Absence& absence) {
  if (absence.switching != Switching::Due) return absence.until;
  return absence.until - absence.allowed + std::max(absence.allowed / 10, kLeastHearingTime);
}

void postpone_turn(Cluster& cluster, NodeStatus& node) {
  end_absence(cluster, node);
  set_turn(cluster, node, TurnState::Waiting);
  cluster.absences->in_line.insert(node.record.id);
}

void time_out_turn(Cluster& cluster, NodeStatus& node) {
  const Absence& absence = *node.record.absence;
  std::string note = compose("it was not back within {}; see `rota console {}`",
                             format_duration(absence.allowed), node.record.name);
  if (is_back(node))
    note = "`rota boot serve` did not attend to it in time; see that it runs on the head";
  finish_turn(cluster, node, true, note);
}

void stop_rollout(Cluster& cluster, const std::string& why) {
  for (const NodeId id : std::set{cluster.absences->in_line}) {
    leave_line(cluster, id);
    set_turn(cluster, cluster.node(id), TurnState::Skipped, why);
  }
  for (const NodeId id : being_reimaged(cluster)) {
    NodeStatus& node = cluster.node(id);
    if (node.record.absence->switching != Switching::Due) continue;
    set_turn(cluster, node, TurnState::Skipped, why);
    give_up_absence(cluster, node, "its agent does not answer");
  }
}

void leave_line(Cluster& cluster, NodeId id) {
  cluster.absences->in_line.erase(id);
  if (cluster.absences->booked.erase(id) > 0) cluster.planner.remove(plan::reimage_id(id));
}

void restore_rollout(Cluster& cluster, const std::vector<BookingRecord>& bookings) {
  Absences& absences = *cluster.absences;
  for (const NodeStatus& node : cluster.nodes) {
    const std::optional<Turn>& turn = node.record.turn;
    if (!turn) continue;
    take_terms(cluster, turn->terms);
    if (turn->state == TurnState::Waiting) absences.in_line.insert(node.record.id);
  }
  for (const auto& [job, booking] : bookings) {
    if (!plan::is_absence(job) || !booking) continue;
    const NodeId id = plan::reimaged_node(job);
    if (!absences.in_line.contains(id)) continue;
    absences.booked.insert(id);
    // Its promise was not stored, so it has no more slack to lend.
    cluster.planner.restore_waiting(absence_request(cluster, cluster.node(id).record,
                                                    AbsenceKind::Reimaging, absences.rollout.time),
                                    booking->slot.begin + cluster.settings.planner.launch_margin,
                                    booking);
  }
}

}  // namespace rota::core
