#include "cli/personal/slurm/ledger.h"

#include <algorithm>

#include "model/text.h"
#include "model/time_text.h"

namespace rota::cli::personal::slurm {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLongestLookPause = 30s;
constexpr Duration kRequestSpacing = 2s;
constexpr Duration kFirstBackoff = 10s;
constexpr Duration kLongestBackoff = 10min;
constexpr Duration kCancelSpacing = 30s;
// A request keeps its place in Slurm's queue through a short lull in the work.
constexpr Duration kLongestLull = 1min;
constexpr Duration kArrivalPatience = 10min;

Duration backoff(int failures) {
  constexpr int kMostDoublings = 10;
  return std::min(kLongestBackoff, kFirstBackoff * (1 << std::min(failures - 1, kMostDoublings)));
}

}  // namespace

void Pace::looked(os::Instant now) {
  next_ = now + pause_;
  pause_ = std::min(pause_ * 2, kLongestLookPause);
}

void Pace::hurry(os::Instant now) {
  pause_ = 1s;
  next_ = std::min(next_, now + pause_);
}

bool Ledger::Job::is_coming() const {
  return is_open() && use.absent == 0 &&
         (entry.phase == Phase::Pending || use.present < entry.allocation.nodes);
}

void Ledger::on_queue(const std::vector<QueueEntry>& entries, os::Instant now) {
  std::map<std::string, Job> known = std::exchange(jobs_, {});
  for (const QueueEntry& entry : entries) {
    const std::string& id = entry.allocation.id;
    if (entry.phase == Phase::Ended && !known.contains(id)) continue;
    Job& job = known[id];
    const bool changed = job.entry.state != entry.state;
    if (changed) news_.push_back(compose("job {} is {}", id, entry.state));
    job.entry = entry;
    if (entry.phase == Phase::Running && !job.running_since) job.running_since = now;
    if (entry.phase == Phase::Closing && changed) on_end(job, now);
    if (entry.phase != Phase::Ended) jobs_.insert(known.extract(id));
  }
  for (auto& [id, job] : known) on_end(job, now);
}

// A job frees its place as it begins to close, so it must count as a failure from then on. Its
// final state, which may come much later, only adds to the words.
void Ledger::on_end(Job& job, os::Instant now) {
  if (job.use.used || job.unwanted) return;
  constexpr std::string_view kOurs = "rota: ";
  const QueueEntry& entry = job.entry;
  std::string cause = compose("Slurm job {} ended", entry.allocation.id);
  if (entry.phase == Phase::Ended) cause += " as " + entry.state;
  cause += entry.comment.starts_with(kOurs) ? ": " + printable(entry.comment.substr(kOurs.size()))
                                            : " without having run a job";
  if (!std::exchange(job.failed, true)) return on_failure(cause, now);
  if (failures_ > 0 && entry.phase == Phase::Ended) tell_failure(cause);
}

void Ledger::on_failure(const std::string& cause, os::Instant now) {
  next_request_ = now + backoff(++failures_);
  tell_failure(cause);
}

void Ledger::tell_failure(const std::string& cause) {
  last_failure_ =
      compose("{} (requests are now {} apart)", cause, format_duration(backoff(failures_)));
  news_.push_back(last_failure_);
}

void Ledger::on_requested(const Result<std::string>& id, os::Instant now) {
  // Even an sbatch that failed may have made a job.
  pace.hurry(now);
  if (!id) return on_failure("sbatch refused the last request: " + id.error().message, now);
  next_request_ = now + kRequestSpacing;
  jobs_[*id].entry = {.allocation = {.id = *id}, .state = "pending"};
  news_.push_back(compose("job {} is requested", *id));
}

std::string Ledger::outlook() const {
  std::uint32_t open = 0;
  for (const auto& [id, job] : jobs_) {
    open += job.is_open() ? 1 : 0;
    if (!job.is_coming()) continue;
    const QueueEntry& entry = job.entry;
    if (entry.phase == Phase::Running) return compose("Slurm job {} is starting", id);
    const bool has_reason = !entry.reason.empty() && entry.reason != "None";
    return compose("Slurm job {} is {}{}", id, entry.state,
                   has_reason ? compose(" ({})", printable(entry.reason)) : "");
  }
  if (open >= most_) return compose("--allocations {} allows no more for now", most_);
  return last_failure_;
}

AllocationSurvey Ledger::survey() const {
  AllocationSurvey survey{.idle_time = idle_time_, .outlook = outlook()};
  for (const auto& [id, job] : jobs_) {
    if (job.is_open()) survey.live.push_back(job.entry.allocation);
    if (!job.is_open()) survey.closing.push_back(id);
  }
  return survey;
}

void Ledger::note_uses(const AllocationNeeds& needs, os::Instant now) {
  for (const AllocationUse& use : needs.uses) {
    const auto found = jobs_.find(use.id);
    if (found == jobs_.end()) continue;
    AllocationUse& known = found->second.use;
    if (use.present != known.present) pace.hurry(now);
    if (use.used && !known.used) {
      failures_ = 0;
      last_failure_.clear();
      next_request_ = std::min(next_request_, now + kRequestSpacing);
    }
    const bool used = known.used || use.used;  // A controller forgets when it restarts.
    known = use;
    known.used = used;
  }
}

bool Ledger::may_cancel(Job& job, os::Instant now) {
  if (job.cancelled_at && now < *job.cancelled_at + kCancelSpacing) return false;
  job.cancelled_at = now;
  return true;
}

void Ledger::give_back(Job& job, bool work_waits, os::Instant now) {
  job.given_back = job.unwanted = true;
  job.cancelled_at.reset();
  if (job.use.used || !work_waits) return;
  on_failure(compose("Slurm job {} could run none of the waiting jobs", job.entry.allocation.id),
             now);
}

// The youngest go first, having waited least.
void Ledger::withdraw_surplus(std::uint32_t surplus, os::Instant now, Moves& moves) {
  if (surplus == 0) return surplus_since_.reset();
  if (!surplus_since_) surplus_since_ = now;
  if (now < *surplus_since_ + std::min(idle_time_, kLongestLull)) return;
  for (auto at = jobs_.rbegin(); at != jobs_.rend() && surplus > 0; ++at) {
    Job& job = at->second;
    if (!job.is_coming() || job.entry.phase != Phase::Pending) continue;
    --surplus;
    job.unwanted = true;
    if (may_cancel(job, now)) moves.withdraw.push_back(at->first);
  }
}

Moves Ledger::decide(const AllocationNeeds& needs, os::Instant now) {
  note_uses(needs, now);
  Moves moves;
  std::uint32_t open = 0;
  std::uint32_t coming = 0;
  for (auto& [id, job] : jobs_) {
    const bool stuck =
        job.is_coming() && job.running_since && now > *job.running_since + kArrivalPatience;
    if (job.is_open() && (job.use.retired || (stuck && job.use.present == 0))) {
      give_back(job, needs.wanted > 0, now);
    }
    if (job.given_back && job.entry.phase < Phase::Closing && may_cancel(job, now)) {
      moves.give_back.push_back(id);
    }
    open += job.is_open() ? 1 : 0;
    coming += job.is_coming() && !stuck ? 1 : 0;
  }
  withdraw_surplus(coming - std::min(coming, needs.wanted), now, moves);
  moves.request = coming < needs.wanted && open < most_ && now >= next_request_;
  if (!moves.give_back.empty() || !moves.withdraw.empty()) pace.hurry(now);
  return moves;
}

}  // namespace rota::cli::personal::slurm
