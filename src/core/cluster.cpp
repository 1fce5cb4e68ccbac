#include "core/cluster.h"

#include <algorithm>

#include "core/absences.h"
#include "core/activity.h"
#include "core/arrays.h"
#include "core/books.h"
#include "core/dependencies.h"
#include "core/lifecycle.h"
#include "core/nodes.h"
#include "core/plan_request.h"
#include "core/preemption.h"
#include "core/reconfigure.h"
#include "core/reservations.h"
#include "core/run_clocks.h"

namespace rota::core {
namespace {

// Agents try again within a second, so those that take longer are probably not there.
constexpr Duration kRecoveryTime = std::chrono::seconds{3};
// Each node's handshake takes about so long. If they cannot all be back in that time, waiting for
// them would only keep users waiting too.
constexpr Duration kReturnTime = std::chrono::milliseconds{1};
constexpr Duration kShortRecoveryTime = std::chrono::milliseconds{500};

void await_nodes(Cluster& cluster, Time now) {
  const Duration spread = kReturnTime * std::ssize(cluster.awaited_nodes);
  cluster.returns_by = now + kRecoveryTime + 2 * spread;
  cluster.recovering_until = now + (spread < kRecoveryTime ? kRecoveryTime : kShortRecoveryTime);
}

bool is_waiting(const Job& job) { return job.state == JobState::Pending || job.array; }

void restore_waiting(Cluster& cluster, Job& job, std::optional<Booking> booking) {
  watch_dependency(cluster, job);
  if (is_in_line(job)) {
    cluster.planner.restore_waiting(plan_request(cluster, job), job.promised, std::move(booking));
    note_urgency(cluster, job);
  }
  if (needs_review(cluster, job)) cluster.to_review.push_back(job.id);
}

void restore_running(Cluster& cluster, Job& job, std::optional<Booking> booking) {
  plan::Request request = plan_request(cluster, job);
  const Time start = job.start.value_or(cluster.now);
  const Interval slot = booking ? booking->slot : Interval{start, start + request.demand.length};
  std::vector<NodeShare> shares = job.nodes;
  std::erase_if(shares, [&job](const NodeShare& share) {
    return !std::ranges::binary_search(job.unreported, share.node);
  });
  cluster.planner.restore_running(std::move(request), std::move(shares), slot);
  wind_clock(cluster, job, run_limit(job));
  if (job.state == JobState::Completing) expect_cleanup(cluster, job);
  for (const NodeId node : job.unreported) cluster.node(node).jobs.push_back(job.id);
}

}  // namespace

Cluster::Cluster(Settings configuration)
    : planner(configuration.planner),
      books(std::make_shared<Books>()),
      absences(std::make_shared<Absences>()),
      activity(std::make_shared<Activity>()) {
  take_settings(std::move(configuration));
}

void Cluster::take_settings(Settings configuration) {
  settings = std::move(configuration);
  ++activity->revision;
  for (NodeSettings& entry : settings.nodes) std::ranges::sort(entry.names);
  for (QueueSettings& queue : settings.queues) std::ranges::sort(queue.nodes);
}

Records Cluster::take_changes() {
  Records changes{.bookings = planner.take_bookings(),
                  .last_job = jobs.last_id(),
                  .audit = std::exchange(unsaved_audit, {}),
                  .runs = std::exchange(unsaved_runs, {}),
                  .reservations = reservations.take_changes(),
                  .balances = balances.take_changes(),
                  .messages = messages.take_changes()};
  for (const JobId id : jobs.take_unsaved()) changes.jobs.push_back(jobs.at(id));
  for (const NodeId id : std::exchange(unsaved_nodes, {})) changes.nodes.push_back(node(id).record);
  jobs.pack();
  note_changes(*this, changes);
  return changes;
}

void recover(Cluster& cluster, Records stored, Time now) {
  cluster.advance(now);
  cluster.activity->counters.since = now;
  cluster.jobs.reserve_ids_through(stored.last_job);
  // The clock may have been set back, and a running job cannot lie in the future.
  for (const Job& job : stored.jobs) cluster.advance(job.start.value_or(now));
  cluster.reservations.restore(stored.reservations);
  cluster.balances.restore(stored.balances);
  cluster.messages.restore(stored.messages);
  set_counters(cluster);
  for (Node& node : stored.nodes) restore_node(cluster, std::move(node));
  if (awaits_nodes(cluster)) await_nodes(cluster, now);
  restore_absences(cluster, stored.bookings);

  std::unordered_map<JobId, std::optional<Booking>> bookings;
  for (BookingRecord& record : stored.bookings) bookings[record.job] = std::move(record.booking);
  // The running jobs come first, since what they have used decides what the waiting ones may do.
  // An array's id is below its tasks', so it is there before them.
  restore_reservations(cluster);
  for (Job& record : stored.jobs) {
    if (record.state == JobState::Pending && !record.array) continue;
    Job& job = cluster.jobs.insert(std::exchange(record, {}));
    track(cluster, job);
    if (!is_waiting(job)) restore_running(cluster, job, std::move(bookings[job.id]));
    record.id = job.id;
  }
  open_books(cluster);
  for (Job& record : stored.jobs) {
    Job& job = record.spec ? cluster.jobs.insert(std::move(record)) : cluster.jobs.at(record.id);
    if (job.state == JobState::Pending && !job.array) track(cluster, job);
    if (is_waiting(job)) restore_waiting(cluster, job, std::move(bookings[job.id]));
    cluster.jobs.pack();
  }
}

}  // namespace rota::core
