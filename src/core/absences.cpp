#include "core/absences.h"

#include <algorithm>

#include "core/nodes.h"
#include "core/power_saving.h"
#include "core/reservations.h"
#include "core/rollout.h"
#include "model/host_list.h"
#include "model/time_text.h"
#include "plan/absence.h"

namespace rota::core {
namespace {

// No user has this uid, and no job this priority.
constexpr UserId kAbsenceOwner{0xFFFF'FFFF};
constexpr std::int64_t kAbsencePriority = std::int64_t{1} << 60U;
// A new controller may wait so long for its nodes before it looks at anything.
constexpr Duration kStartingTime = std::chrono::seconds{5};

JobId id_in_plan(NodeId node, AbsenceKind kind) {
  return kind == AbsenceKind::Reimaging ? plan::reimage_id(node) : plan::sleep_id(node);
}

Time next_look(const Absence& absence) {
  if (absence.kind == AbsenceKind::Asleep) return next_extension(absence);
  return absence.kind == AbsenceKind::Reimaging ? turn_deadline(absence) : absence.until;
}

void give_up_waking(Cluster& cluster, NodeStatus& node) {
  Absence absence = *node.record.absence;
  const bool switched = absence.switching == Switching::Done;
  give_up_absence(cluster, node,
                  switched
                      ? compose("it did not come back within {} of being switched on",
                                format_duration(absence.allowed))
                      : "it could not be switched on in time; see the log of `rota boot serve`");
  if (switched || node.connected) return;
  // Or it would stay off for ever.
  absence.until = kNever;
  node.record.absence = std::move(absence);
  save_absence(cluster, node);
}

// The time for which a controller was away must not count against the node.
Time end_after_restart(const Cluster& cluster, const Absence& absence) {
  const Time ready = cluster.now + kStartingTime;
  const Time booted = ready + absence.allowed;
  if (absence.kind == AbsenceKind::Asleep)
    return absence.until < cluster.now + absence.allowed ? booted : absence.until;
  return absence.until > ready ? absence.until : booted;
}

void review_boot(Cluster& cluster, NodeStatus& node) {
  const Absence& absence = *node.record.absence;
  if (absence.kind == AbsenceKind::Asleep || next_look(absence) > cluster.now) return;
  const bool reimage = absence.kind == AbsenceKind::Reimaging;
  if (reimage && absence.switching == Switching::Due) return postpone_turn(cluster, node);
  if (cluster.absences->interrupted.erase(node.record.id) > 0)
    return hold_until(cluster, node, cluster.now + absence.allowed, PromiseCause::ControllerOutage);
  if (reimage) return time_out_turn(cluster, node);
  give_up_waking(cluster, node);
}

}  // namespace

bool is_away(const Node& record, AbsenceKind kind) {
  return record.absence && record.absence->kind == kind;
}

bool is_back(const NodeStatus& node) {
  return node.connected && node.record.incarnation != node.record.absence->incarnation;
}

bool is_being_switched(const Absence& absence) {
  return absence.switching == Switching::Begun && !absence.off && absence.until < kNever;
}

plan::Request absence_request(const Cluster& cluster, const Node& record, AbsenceKind kind,
                              Duration length) {
  plan::Request request{.job = id_in_plan(record.id, kind),
                        .user = kAbsenceOwner,
                        .priority = kAbsencePriority,
                        .eligible = cluster.now,
                        .limit = length,
                        .demand = {.sharing = Sharing::Exclusive, .length = length}};
  if (kind != AbsenceKind::Reimaging) return request;
  request.demand.named_nodes = {record.name};
  request.demand.counters = {{std::string{kReimageCounter}, 1}};
  request.demand.upkeep = true;
  return request;
}

void begin_absence(Cluster& cluster, NodeStatus& node, AbsenceKind kind, Time until,
                   Duration allowed) {
  node.record.absence = {.kind = kind,
                         .since = cluster.now,
                         .until = until,
                         .allowed = allowed,
                         .incarnation = node.record.incarnation};
  await_until(cluster, node, kNever);
  save_absence(cluster, node);
}

void hold_until(Cluster& cluster, NodeStatus& node, Time until, PromiseCause cause) {
  Absence& absence = *node.record.absence;
  absence.until = until;
  cluster.planner.impose_absence(
      absence_request(cluster, node.record, absence.kind, until - cluster.now), node.record.id,
      {cluster.now, until}, cause);
  save_absence(cluster, node);
}

void save_absence(Cluster& cluster, const NodeStatus& node) {
  Absences& absences = *cluster.absences;
  cluster.unsaved_nodes.insert(node.record.id);
  if (!node.record.absence) {
    absences.absent.erase(node.record.id);
    return;
  }
  absences.absent.insert(node.record.id);
  absences.due = std::min(absences.due, next_look(*node.record.absence));
}

void end_absence(Cluster& cluster, NodeStatus& node) {
  cluster.planner.remove(id_in_plan(node.record.id, node.record.absence->kind));
  cluster.absences->interrupted.erase(node.record.id);
  node.record.absence.reset();
  node.idle_since = cluster.now;
  save_absence(cluster, node);
  if (!node.connected && !node.record.down)
    await_until(cluster, node, cluster.now + cluster.settings.node_timeout);
}

void give_up_absence(Cluster& cluster, NodeStatus& node, const std::string& reason) {
  if (!node.connected && !node.record.down)
    mark_down(cluster, node, PromiseCause::SlowToPowerOn, reason);
  end_absence(cluster, node);
}

void note_arrival(Cluster& cluster, NodeStatus& node) {
  node.idle_since = cluster.now;
  const std::optional<Absence>& absence = node.record.absence;
  // A reimage ends when its image has been checked.
  if (!absence || absence->kind == AbsenceKind::Reimaging) return;
  if (absence->until == kNever || (is_back(node) && !is_being_switched(*absence)))
    end_absence(cluster, node);
}

void forget_absence(Cluster& cluster, NodeStatus& node) {
  if (node.record.absence) end_absence(cluster, node);
  leave_line(cluster, node.record.id);
}

void restore_absences(Cluster& cluster, const std::vector<BookingRecord>& bookings) {
  restore_rollout(cluster, bookings);
  for (NodeStatus& node : cluster.nodes) {
    const std::optional<Absence>& absence = node.record.absence;
    if (!absence) continue;
    cluster.absences->absent.insert(node.record.id);
    if (absence->until == kNever) continue;
    const Time until = end_after_restart(cluster, *absence);
    if (absence->kind != AbsenceKind::Asleep && until == absence->until)
      cluster.absences->interrupted.insert(node.record.id);
    hold_until(cluster, node, until, PromiseCause::ControllerOutage);
  }
}

void allow_for_lapse(Cluster& cluster, Duration lapse) {
  for (const NodeId id : cluster.absences->absent) {
    NodeStatus& node = cluster.node(id);
    const Absence& absence = *node.record.absence;
    if (absence.kind != AbsenceKind::Asleep && absence.until < kNever)
      hold_until(cluster, node, absence.until + lapse, PromiseCause::ControllerOutage);
  }
}

void review_absences(Cluster& cluster) {
  Absences& absences = *cluster.absences;
  if (absences.due > cluster.now) return;
  for (const NodeId id : std::set{absences.absent}) {
    if (cluster.node(id).record.absence) review_boot(cluster, cluster.node(id));
  }
  review_sleepers(cluster);
  absences.due = kNever;
  for (const NodeId id : absences.absent)
    absences.due = std::min(absences.due, next_look(*cluster.node(id).record.absence));
}

std::optional<std::string> absence_before(const Cluster& cluster, std::optional<Time> expected) {
  if (!expected || *expected <= cluster.now) return std::nullopt;
  const Absences& absences = *cluster.absences;
  std::vector<NodeId> reimaged;
  for (const NodeId id : absences.absent) {
    const Absence& absence = *cluster.node(id).record.absence;
    if (absence.until != *expected) continue;
    if (absence.kind != AbsenceKind::Reimaging)
      return "the boot of nodes that were switched off to save power";
    reimaged.push_back(id);
  }
  for (const NodeId id : absences.booked) {
    if (planned_turn(cluster, id) == *expected - absences.rollout.time) reimaged.push_back(id);
  }
  if (reimaged.empty()) return std::nullopt;
  return "the reimage of " + format_host_list(names_of(cluster, reimaged));
}

std::string describe_absence(const Node& record) {
  if (!record.absence) {
    const bool failed = record.down && record.turn && record.turn->state == TurnState::Failed;
    if (failed) return "its last reimage failed";
    return record.turn && record.turn->state == TurnState::Waiting ? "to be reimaged" : "";
  }
  switch (record.absence->kind) {
    case AbsenceKind::Asleep: return "switched off to save power";
    case AbsenceKind::Waking:
      return record.absence->until < kNever ? "being switched on"
                                            : "it could not be switched on in time";
    case AbsenceKind::Reimaging: break;
  }
  const std::string& image = record.turn->terms.image;
  return image.empty() ? "being reimaged" : "being reimaged with " + image;
}

}  // namespace rota::core
