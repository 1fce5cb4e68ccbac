#include "core/run_clocks.h"

#include <algorithm>

#include "core/absences.h"
#include "core/nodes.h"
#include "core/overhead.h"

namespace rota::core {
namespace {

// A connection that delivers nothing for so long is closed, so no launch arrives later than this.
constexpr Duration kLongestDelivery = std::chrono::seconds{15};
// The nodes of a job report one after another, however little cleanup time the site plans.
constexpr Duration kLeastCleanup = std::chrono::seconds{2};
constexpr Duration kRecheck = std::chrono::seconds{5};

void set_clean_by(Cluster& cluster, JobId job, RunClock& clock, Time time) {
  cluster.cleanup_deadlines.erase({clock.clean_by, job});
  clock.clean_by = time;
  if (time < kNever) cluster.cleanup_deadlines.insert({time, job});
}

}  // namespace

void on_lapse(Cluster& cluster, Duration lapse) {
  for (auto& [job, clock] : cluster.run_clocks) {
    clock.dead_by += lapse;
    if (clock.clean_by < kNever) set_clean_by(cluster, job, clock, clock.clean_by + lapse);
  }
  for (const auto& [time, id] : std::set{cluster.awaited_nodes}) {
    await_until(cluster, cluster.node(id), time + lapse);
  }
  allow_for_lapse(cluster, lapse);
}

void wind_clock(Cluster& cluster, const Job& job, Duration time_left) {
  RunClock& clock =
      cluster.run_clocks.try_emplace(job.id, RunClock{cluster.now, kNever}).first->second;
  // A launch that is sent again carries today's hooks.
  const Duration overhead = std::max(job.overhead, overhead_of(cluster.settings, job));
  // A shorter limit may never arrive, so it cannot bring the time forward.
  clock.dead_by = std::max(clock.dead_by, cluster.now + kLongestDelivery + time_left + overhead);
  set_clean_by(cluster, job.id, clock, clock.dead_by);
}

void expect_cleanup(Cluster& cluster, const Job& job) {
  RunClock& clock = cluster.run_clocks.at(job.id);
  const Time due = cluster.now + std::max(job.overhead, kLeastCleanup);
  set_clean_by(cluster, job.id, clock, std::min(clock.clean_by, due));
}

void stop_clock(Cluster& cluster, JobId job) {
  set_clean_by(cluster, job, cluster.run_clocks.at(job), kNever);
  cluster.run_clocks.erase(job);
}

Time next_cleanup_deadline(const Cluster& cluster) {
  return cluster.cleanup_deadlines.empty() ? kNever : cluster.cleanup_deadlines.begin()->first;
}

void review_cleanups(Cluster& cluster) {
  while (next_cleanup_deadline(cluster) <= cluster.now) {
    const Job& job = cluster.jobs.at(cluster.cleanup_deadlines.begin()->second);
    Time next = kNever;
    for (const NodeId id : job.unreported) {
      NodeStatus& node = cluster.node(id);
      // A node that is away may be clean, and only unable to say so.
      if (!node.connected) {
        next = cluster.now + kRecheck;
      } else if (node.stuck.insert(job.id).second) {
        tell_planner(cluster, node, PromiseCause::CleanupOverran);
      }
    }
    cluster.planner.shrink(job.id, job.unreported);
    set_clean_by(cluster, job.id, cluster.run_clocks.at(job.id), next);
  }
}

}  // namespace rota::core
