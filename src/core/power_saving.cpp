#include "core/power_saving.h"

#include <algorithm>

#include "core/absences.h"
#include "core/nodes.h"
#include "model/natural_order.h"
#include "model/saving_settings.h"

namespace rota::core {
namespace {

// A step is also the time that the head has for hearing of a wake and switching the machine.
Duration sleep_step(Duration boot_time) {
  return std::clamp<Duration>(boot_time / 10, std::chrono::seconds{2}, std::chrono::seconds{30});
}

// It is the same for all that sleep, so that they are reviewed and stored together.
Time end_of_sleep(Time now, Duration boot_time) {
  const Duration step = sleep_step(boot_time);
  const Time least = now + boot_time + step;
  return least - least.time_since_epoch() % step + step;
}

bool may_sleep(const SavingSettings& saving, const Node& record) {
  return saving.nodes.empty() || std::ranges::binary_search(saving.nodes, record.name);
}

// How many more nodes are on than must be. It may be negative.
std::int64_t surplus_awake(const Cluster& cluster, const SavingSettings& saving) {
  const auto is_on = [&saving](const NodeStatus& node) {
    return !node.record.removed && node.planned.up && may_sleep(saving, node.record) &&
           !is_away(node.record, AbsenceKind::Asleep);
  };
  return std::ranges::count_if(cluster.nodes, is_on) - saving.stay_on;
}

// Jobs take the first in natural order, so the last are spared first.
void sort_for_sparing(const Cluster& cluster, std::vector<NodeId>& nodes) {
  std::ranges::sort(nodes, [&cluster](NodeId left, NodeId right) {
    return naturally_before(cluster.node(right).record.name, cluster.node(left).record.name);
  });
}

void wake(Cluster& cluster, NodeStatus& node) {
  const Absence sleep = *node.record.absence;
  if (sleep.switching == Switching::Due && node.connected) return end_absence(cluster, node);
  begin_absence(cluster, node, AbsenceKind::Waking, sleep.until, sleep.allowed);
  node.record.absence->off = sleep.off;
  // Only a controller that has stalled comes so late.
  if (sleep.until < cluster.now + sleep.allowed) {
    hold_until(cluster, node, end_of_sleep(cluster.now, sleep.allowed),
               PromiseCause::ControllerOutage);
  }
}

// Of `sleepers`, those that neither the configuration nor a job wants on. They get their next step.
std::vector<NodeId> let_sleep_on(Cluster& cluster, const SavingSettings& saving,
                                 std::vector<NodeId> sleepers) {
  std::erase_if(sleepers, [&](NodeId id) { return !may_sleep(saving, cluster.node(id).record); });
  sort_for_sparing(cluster, sleepers);
  const Time until = end_of_sleep(cluster.now, saving.boot_time);
  // A step further than is taken, so that a new job has its node woken at once.
  std::vector<NodeId> spared =
      cluster.planner.spare(sleepers, until + sleep_step(saving.boot_time), cluster.now);
  const auto in_service = [&cluster](NodeId id) { return cluster.node(id).planned.up; };
  std::int64_t surplus = surplus_awake(cluster, saving) +
                         std::ranges::count_if(sleepers, in_service) -
                         std::ranges::count_if(spared, in_service);
  std::ranges::reverse(spared);
  std::erase_if(spared, [&](NodeId id) { return in_service(id) && surplus++ < 0; });

  for (const NodeId id : spared) {
    NodeStatus& node = cluster.node(id);
    Absence& absence = *node.record.absence;
    if (absence.until >= until && absence.allowed == saving.boot_time) continue;
    absence.until = std::max(absence.until, until);
    absence.allowed = saving.boot_time;
    cluster.planner.extend_sleep(id, absence.until);
    save_absence(cluster, node);
  }
  return spared;
}

}  // namespace

Time next_extension(const Absence& absence) {
  return absence.until - absence.allowed - sleep_step(absence.allowed);
}

void review_sleepers(Cluster& cluster) {
  std::vector<NodeId> sleepers;
  for (const NodeId id : cluster.absences->absent) {
    if (is_away(cluster.node(id).record, AbsenceKind::Asleep)) sleepers.push_back(id);
  }
  if (sleepers.empty()) return;
  std::vector<NodeId> spared;
  if (const auto& saving = cluster.settings.power_saving)
    spared = let_sleep_on(cluster, *saving, sleepers);
  std::ranges::sort(spared);
  for (const NodeId id : sleepers) {
    if (!std::ranges::binary_search(spared, id)) wake(cluster, cluster.node(id));
  }
}

void put_to_sleep(Cluster& cluster, const std::vector<std::string>& switchable) {
  const SavingSettings* saving = cluster.settings.power_saving.get();
  if (saving == nullptr || cluster.borrowing || cluster.now < cluster.absences->next_bedtime)
    return;
  std::vector<NodeId> idle;
  for (const std::string& name : std::set(switchable.begin(), switchable.end())) {
    const std::optional<NodeId> id = find_node(cluster, name);
    if (!id || cluster.absences->in_line.contains(*id)) continue;
    const NodeStatus& node = cluster.node(*id);
    if (node.connected && node.planned.up && node.jobs.empty() && !node.record.absence &&
        node.idle_since + saving->idle_time <= cluster.now && may_sleep(*saving, node.record)) {
      idle.push_back(*id);
    }
  }
  std::int64_t surplus = surplus_awake(cluster, *saving);
  if (idle.empty() || surplus <= 0) return;
  cluster.absences->next_bedtime = cluster.now + sleep_step(saving->boot_time);
  sort_for_sparing(cluster, idle);
  const Time until = end_of_sleep(cluster.now, saving->boot_time);
  // A sleep that is shorter than the boot saves nothing.
  for (const NodeId id : cluster.planner.spare(idle, until + saving->boot_time, cluster.now)) {
    if (surplus-- == 0) break;
    begin_absence(cluster, cluster.node(id), AbsenceKind::Asleep, until, saving->boot_time);
    hold_until(cluster, cluster.node(id), until, PromiseCause::AdminChange);
  }
}

}  // namespace rota::core
