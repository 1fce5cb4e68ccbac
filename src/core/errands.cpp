#include "core/errands.h"

#include "core/absences.h"
#include "core/lifecycle.h"
#include "core/nodes.h"
#include "core/power_saving.h"
#include "core/rollout.h"

namespace rota::core {
namespace {

std::optional<Chore> chore_for(const NodeStatus& node, Time now) {
  const Absence& absence = *node.record.absence;
  const bool begun = absence.switching != Switching::Due;
  if (absence.kind == AbsenceKind::Reimaging && begun && is_back(node)) return Chore::CheckImage;
  if (absence.switching == Switching::Done) return std::nullopt;
  switch (absence.kind) {
    case AbsenceKind::Asleep: return Chore::SwitchOff;
    case AbsenceKind::Waking:
      if (absence.until < kNever)
        return absence.off || (begun && is_back(node)) ? Chore::SwitchOn : Chore::Restart;
      // Somebody may be mending it.
      return node.record.drain ? std::nullopt : std::optional{Chore::SwitchOn};
    case AbsenceKind::Reimaging: break;
  }
  // It could hardly be back in time, and a late reboot might hit the next job.
  if (absence.until - now < absence.allowed / 2) return std::nullopt;
  return Chore::Reimage;
}

// An outcome may come twice, or for an absence that is over.
bool is_current(const Absence& absence, const Errand& errand) {
  AbsenceKind kind = AbsenceKind::Reimaging;
  if (errand.chore == Chore::SwitchOff) kind = AbsenceKind::Asleep;
  if (errand.chore == Chore::SwitchOn || errand.chore == Chore::Restart) kind = AbsenceKind::Waking;
  return absence.kind == kind && absence.since == errand.since;
}

void take_errand_outcome(Cluster& cluster, const ErrandOutcome& outcome) {
  const std::optional<NodeId> id = find_node(cluster, outcome.errand.node);
  if (!id) return;
  NodeStatus& node = cluster.node(*id);
  if (!node.record.absence || !is_current(*node.record.absence, outcome.errand)) return;
  Absence& absence = *node.record.absence;
  switch (absence.kind) {
    case AbsenceKind::Asleep:
      if (node.connected && (outcome.failed || is_back(node))) return end_absence(cluster, node);
      absence.off = !outcome.failed;
      break;
    case AbsenceKind::Waking:
      if (is_back(node)) return end_absence(cluster, node);
      if (outcome.failed) return;  // It is tried again.
      if (absence.until == kNever) return end_absence(cluster, node);
      break;
    case AbsenceKind::Reimaging:
      if (outcome.failed || outcome.errand.chore == Chore::CheckImage)
        return finish_turn(cluster, node, outcome.failed, outcome.note);
      break;
  }
  absence.switching = Switching::Done;
  save_absence(cluster, node);
}

ErrandList hand_out_errands(Cluster& cluster) {
  ErrandList list;
  for (const NodeId id : cluster.absences->absent) {
    NodeStatus& node = cluster.node(id);
    const std::optional<Chore> chore = chore_for(node, cluster.now);
    if (!chore) continue;
    Absence& absence = *node.record.absence;
    if (absence.switching == Switching::Due) {
      absence.switching = Switching::Begun;
      absence.incarnation = node.record.incarnation;
      save_absence(cluster, node);
    }
    const bool reimage = absence.kind == AbsenceKind::Reimaging;
    list.errands.push_back(
        {node.record.name, *chore, absence.since, reimage ? cluster.absences->rollout.image : ""});
  }
  return list;
}

}  // namespace

Result<ErrandList> on_errands(Cluster& cluster, const policy::Caller& caller,
                              const ErrandsRequest& request, Time now) {
  cluster.advance(now);
  return policy::require_admin(caller, "switch machines").map([&] {
    Absences& absences = *cluster.absences;
    absences.attended = cluster.now;
    for (const ErrandOutcome& outcome : request.outcomes) take_errand_outcome(cluster, outcome);
    review_absences(cluster);
    advance_rollout(cluster);
    // Other changes of the plan wait for the sleepers' next step.
    const JobId last_job = cluster.jobs.last_id();
    if (std::exchange(absences.last_job_seen, last_job) != last_job) review_sleepers(cluster);
    settle(cluster);
    put_to_sleep(cluster, request.switchable);
    settle(cluster);
    return hand_out_errands(cluster);
  });
}

}  // namespace rota::core
