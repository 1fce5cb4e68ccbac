#include "core/allocation_limits.h"

#include <algorithm>

#include "core/allocations.h"
#include "core/lifecycle.h"
#include "core/overhead.h"
#include "model/time_text.h"
#include "policy/queues.h"

namespace rota::core {
namespace {

constexpr Duration kRefitInterval = std::chrono::seconds{5};
// A job is better left waiting than killed for a limit that its owner never gave.
constexpr Duration kShortestRefit = std::chrono::minutes{1};

// For the site's prolog, and for the agents to start.
Duration start_allowance(Duration lifetime) {
  return std::clamp<Duration>(lifetime / 20, std::chrono::seconds{10}, std::chrono::minutes{2});
}

// For a job that may begin at `begin`. Empty if there is no bound.
std::optional<Duration> longest_slot(const Cluster& cluster, std::optional<Time> begin) {
  const AllocationOffer& offer = cluster.borrowing->offer;
  if (offer.renewed) {
    if (!offer.lifetime) return std::nullopt;
    return *offer.lifetime - start_allowance(*offer.lifetime);
  }
  Time until = cluster.now;
  for (const NodeStatus& node : cluster.nodes) {
    if (node.record.allocation) until = std::max(until, node.record.allocation->until);
  }
  if (until >= kNever) return std::nullopt;
  return until - std::max(cluster.now, begin.value_or(cluster.now)) -
         cluster.settings.planner.launch_margin;
}

// Rounded down to what a person would type.
Duration round_limit(Duration limit) {
  if (limit >= std::chrono::minutes{5}) return std::chrono::floor<std::chrono::minutes>(limit);
  return std::chrono::floor<std::chrono::seconds>(limit);
}

Failure outlasts_allocation(const Cluster& cluster, const JobSpec& spec, Duration longest) {
  const AllocationOffer& offer = cluster.borrowing->offer;
  const std::string job = spec.limit ? "with -t " + format_duration(*spec.limit) : "of any length";
  // What is left shrinks while its owner types.
  const Duration advised = round_limit(offer.renewed ? longest : longest - longest / 10);
  const std::string shorter =
      advised > Duration::zero() ? compose("use -t {}, or ", format_duration(advised)) : "";
  if (offer.renewed) {
    return fail(
        "a job {} can never run here: an allocation lasts {}, which must also cover its start and "
        "the job's cleanup; {}give `rota up --slurm` a longer --time",
        job, format_duration(offer.lifetime.value_or(Duration{})), shorter);
  }
  return fail(
      "a job {} would outlast the Slurm allocation that this cluster runs in; {}start a "
      "longer allocation",
      job, shorter);
}

void shorten(Cluster& cluster, Job& job, Duration limit) {
  JobSpec spec = *job.spec;
  spec.limit = limit;
  replace_spec(cluster, job, std::make_shared<const JobSpec>(std::move(spec)));
  add_note(cluster, job,
           compose("its default limit was cut to {}, as the allocation nears its end",
                   format_duration(limit)));
  if (is_in_line(job)) replan_job(cluster, job, PromiseCause::AdminChange);
}

}  // namespace

Result<std::optional<std::string>> fit_limit(const Cluster& cluster, JobSpec& spec,
                                             const Job& job) {
  if (!cluster.borrowing) return std::nullopt;
  // The planner judges a running job's new limit.
  const bool runs = job.state != JobState::Pending && !job.array;
  if (job.spec && (runs || job.spec->limit == spec.limit)) return std::nullopt;
  spec.limit_fitted = !spec.limit;
  const Settings& settings = cluster.settings;
  const std::optional<Duration> slot = longest_slot(cluster, spec.begin);
  const QueueSettings* queue =
      policy::find_queue(settings, spec.queue.empty() ? settings.default_queue : spec.queue);
  if (!slot || queue == nullptr) return std::nullopt;

  const Job draft{.spec = std::make_shared<const JobSpec>(spec), .kill_grace = settings.kill_grace};
  const Duration longest = *slot - overhead_of(settings, draft);
  const Duration half = round_limit(longest / 2);
  if (spec.limit ? policy::slice_of(spec) > longest : half <= Duration::zero()) {
    return outlasts_allocation(cluster, spec, longest);
  }
  if (spec.limit || half >= std::min(queue->default_time, queue->max_time.value_or(half * 2))) {
    return std::nullopt;
  }
  spec.limit = half;
  return compose(
      "no time limit was given, so it is {}, half of what the allocation allows; set one with -t",
      format_duration(half));
}

void refit_limits(Cluster& cluster) {
  if (cluster.now < cluster.borrowing->next_refit) return;
  cluster.borrowing->next_refit = cluster.now + kRefitInterval;
  const std::optional<Duration> slot = longest_slot(cluster, std::nullopt);
  if (!slot) return;
  std::vector<std::pair<JobId, Duration>> cuts;
  cluster.jobs.scan([&](const Job& job) {
    const bool waits = job.array ? !has_ended(job.state) : job.state == JobState::Pending;
    const Duration longest = *slot - job.overhead;
    const Duration half = round_limit(longest / 2);
    if (waits && job.spec->limit_fitted && job.spec->limit > longest && half >= kShortestRefit) {
      cuts.emplace_back(job.id, half);
    }
    return true;
  });
  for (const auto& [id, limit] : cuts) shorten(cluster, cluster.jobs.at(id), limit);
}

}  // namespace rota::core
