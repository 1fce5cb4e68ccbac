#include "sim/faults/referee.h"

#include <algorithm>

#include "model/timetable.h"

namespace rota::sim {

void Referee::on_started(const Job& job, const NodeShare& share, const Resources& capacity) {
  ++world_.tally.runs;
  if (!started_.insert({job.run(), share.node}).second) {
    world_.violate(compose("one attempt of job {} was started twice", job_label(job)));
  }
  for (const auto& [node, runs] : running_) {
    for (const auto& [run, use] : runs) {
      if (run.job != job.id || run == job.run() || impatient_.contains(job.id)) continue;
      if (!started_.contains({run, use.first})) continue;  // The node only waits for the script.
      world_.violate(compose("job {} runs twice at once", job_label(job)));
    }
  }
  running_[share.node][job.run()] = {share, job.spec->shape.sharing, job.nodes.front().node};
  check_room(share.node, capacity);
}

void Referee::on_gone(RunKey run, NodeId node) { running_[node].erase(run); }

void Referee::check_room(NodeId node, const Resources& capacity) {
  const std::map<RunKey, Use>& runs = running_[node];
  Resources used;
  std::set<std::uint32_t> gpus;
  std::int64_t time_shared = 0;
  bool fits = true;
  for (const auto& [run, use] : runs) {
    used = used + use.share.resources;
    for (const std::uint32_t gpu : use.share.gpu_indices) fits = gpus.insert(gpu).second && fits;
    if (use.sharing == Sharing::TimeShared) ++time_shared;
  }
  if (time_shared > 0) {
    fits = fits && time_shared == std::ssize(runs) && time_shared <= kTimeSharers;
    used.cpus = 0;
  }
  if (!fits || !used.fits_in(capacity)) {
    world_.violate(compose("node {} is oversubscribed", number(node)));
  }
}

void Referee::on_launch(const Job& job, const std::map<std::int64_t, Reservation>& reservations) {
  // A start may be a second later than its place.
  const Interval run{*job.start, *job.start + run_limit(job) - std::chrono::seconds{1}};
  const Duration into_hour = run.begin.time_since_epoch() % std::chrono::hours{1};
  if (job.owner.uid == kRestrictedUser && job.nodes.size() > 1 && job.spec->reservation.empty() &&
      into_hour + (run.end - run.begin) > kOpenPart) {
    world_.violate(compose("job {} runs outside its owner's rights", job_label(job)));
  }
  for (const auto& [id, reservation] : reservations) {
    const auto is_held = [&nodes = reservation.nodes](const NodeShare& share) {
      return std::ranges::count(nodes, share.node) > 0;
    };
    const Interval span = reservation.span;
    if (reservation.name == job.spec->reservation) {
      if (std::ranges::all_of(job.nodes, is_held) && run.begin >= span.begin && run.end <= span.end)
        continue;
      world_.violate(compose("job {} runs outside its reservation", job_label(job)));
    } else if (std::ranges::any_of(job.nodes, is_held) && run.begin < span.end &&
               run.end > span.begin) {
      world_.violate(
          compose("job {} runs into the reservation {}", job_label(job), reservation.name));
    }
  }
}

void Referee::on_stored(const RunRecord& run) {
  if (charges_.try_emplace(run.run, charge_for(millicpus_of(run.nodes), run.held, kAllTime)).second)
    return;
  world_.violate(compose("a run of job {} is charged twice", number(run.run.job)));
}

void Referee::on_stored(const Job& job) {
  Promise& known =
      promises_.try_emplace(job.run(), Promise{{}, job.withdrawn_promises.size()}).first->second;
  const bool explained = job.withdrawn_promises.size() > known.withdrawals;
  if (explained) ++world_.tally.withdrawn_promises;
  const bool by_admin =
      explained && job.withdrawn_promises.back().cause == PromiseCause::AdminChange;
  if (by_admin && !forced_ && !meddled_.contains(job.id) && !meddled_.contains(job.payload_id())) {
    world_.violate(compose("a rule broke the promise of job {}", job_label(job)));
  }
  if (job.cut && job.cut->checkpoint && !job.spec->checkpoint) {
    world_.violate(compose("job {} was preempted with no checkpoint signal", job_label(job)));
  }
  // Preemption brings an urgent job's promise forward.
  const bool hastened = job.spec->queue == "urgent" && job.promised && job.promised < known.time;
  if (known.time && job.promised != known.time && !explained && !hastened) {
    world_.violate(compose("the promise of job {} moved with no cause", job_label(job)));
  }
  known = {job.promised, job.withdrawn_promises.size()};
  if (job.promised && job.start > job.promised) {
    world_.violate(compose("job {} missed its promise with no cause", job_label(job)));
  }
}

void Referee::on_acknowledged(std::uint32_t submission, JobId job) {
  acknowledged_[submission] = job;
}

void Referee::check_charge(const Job& job) {
  Duration charged{};
  for (auto run = charges_.lower_bound({job.id}); run != charges_.end() && run->first.job == job.id;
       ++run) {
    charged += run->second;
  }
  if (charged != job.charged) {
    world_.violate(compose("the runs of job {} do not add up to its charge", job_label(job)));
  }
}

void Referee::check_end(const std::map<JobId, Job>& stored) {
  std::set<std::string> names;
  for (const auto& [id, job] : stored) {
    ++world_.tally.jobs;
    if (!has_ended(job.state)) world_.violate(compose("job {} never ended", job_label(job)));
    if (!job.task && !names.insert(job.spec->name).second) {
      world_.violate(compose("submission {} made two jobs", job.spec->name));
    }
    if (!job.array) check_charge(job);
    const bool claims_a_run = job.state == JobState::Completed && !job.array;
    if (claims_a_run && !started_.contains({job.run(), job.nodes.front().node})) {
      world_.violate(compose("job {} completed without running", job_label(job)));
    }
  }
  for (const auto& [run, node] : started_) {
    if (!charges_.contains(run))
      world_.violate(compose("a run of job {} is not charged", number(run.job)));
  }
  for (const auto& [submission, id] : acknowledged_) {
    const auto job = stored.find(id);
    if (job == stored.end() || job->second.spec->name != std::to_string(submission)) {
      world_.violate(compose("job {} was acknowledged and is lost", number(id)));
    }
  }
  for (const auto& [node, runs] : running_) {
    if (!runs.empty()) world_.violate(compose("node {} still runs something", number(node)));
  }
}

}  // namespace rota::sim
