#include "core/tick.h"

#include <algorithm>

#include "core/absences.h"
#include "core/arrays.h"
#include "core/books.h"
#include "core/lifecycle.h"
#include "core/marks.h"
#include "core/nodes.h"
#include "core/preemption.h"
#include "core/reservations.h"
#include "core/run_clocks.h"

namespace rota::core {

Time next_deadline(const Cluster& cluster) {
  if (cluster.recovering_until) return *cluster.recovering_until;
  if (!cluster.to_review.empty() || arrays_run_low(cluster)) return Time::min();
  return std::min({cluster.planner.next_deadline(), next_node_deadline(cluster),
                   next_cleanup_deadline(cluster), next_health_deadline(cluster),
                   next_reservation_end(cluster), cluster.books->due, cluster.books->shares_due,
                   cluster.preemption_due, cluster.absences->due});
}

void on_tick(Cluster& cluster, Time now) {
  cluster.advance(now);
  if (cluster.recovering_until > cluster.now) return;
  cluster.recovering_until.reset();
  review_absent_nodes(cluster);
  review_suspect_nodes(cluster);
  review_cleanups(cluster);
  review_absences(cluster);
  settle(cluster);
  review_reservations(cluster);
  review_books(cluster);
  settle(cluster);
  feed_arrays(cluster);
  cluster.planner.replan(cluster.now);
  settle(cluster);
  serve_urgent_jobs(cluster);
}

bool has_idle_work(const Cluster& cluster) {
  return !cluster.recovering_until && (cluster.planner.untidy() || !cluster.hungry_arrays.empty());
}

void on_idle(Cluster& cluster, Time now) {
  cluster.advance(now);
  feed_arrays(cluster);
  if (cluster.planner.untidy()) cluster.planner.tidy(cluster.now);
  settle(cluster);
}

}  // namespace rota::core
