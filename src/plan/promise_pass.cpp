// Steps 2 to 4 of the policy `promise`, and the tidying of the plan behind their window.
#include <algorithm>

#include "plan/absence.h"
#include "plan/planner.h"
#include "plan/search.h"

namespace rota::plan {
namespace {

// Step 3 looks at so many planned jobs, and as many unplanned ones. tidy() reaches the rest.
constexpr std::size_t kCandidateDepth = 1024;
// One pass starts, or searches lanes for, so many jobs. Further passes take the rest.
constexpr int kEffortPerPass = 128;
// Each lane of a job is moved by itself, so the window holds only so many for each job in it.
constexpr std::size_t kPiecesPerMovedJob = 8;

}  // namespace

void Planner::promise_pass(Time now) {
  // In a deep plan, an arrival is no reason to try all the others again.
  const bool new_round = !round_unfinished_ && (room_freed_ || planned_.size() <= kCandidateDepth);
  if (new_round) {
    ++round_;
    room_freed_ = false;
  }
  std::vector<Entry*> candidates = start_candidates(now);
  const auto first_for_gaps = std::ranges::find_if(candidates, &Entry::waits_for_gap);
  const std::vector<Entry*> for_gaps{first_for_gaps, candidates.end()};
  candidates.erase(first_for_gaps, candidates.end());
  round_unfinished_ = false;
  if (new_round || !candidates.empty()) {
    const std::vector<Entry*> window = movable_window();
    // Freeing the present is of no use unless some job is small enough for what is idle.
    if (!candidates.empty()) push_back(window);
    round_unfinished_ = !fill_present(candidates, now);
    pull_forward(window, now);
  }
  // A gap is what is left once no other job can move forward into it.
  if (!round_unfinished_) round_unfinished_ = !fill_present(for_gaps, now);
  pass_wanted_ = round_unfinished_ || room_freed_;
}

std::vector<Entry*> Planner::movable_window() const {
  std::vector<Entry*> window = first_planned(settings_.window);
  std::size_t pieces_left = kPiecesPerMovedJob * settings_.window;
  std::erase_if(window, [&pieces_left](const Entry* entry) {
    const std::size_t pieces = entry->booking.pieces.size() - 1;
    if (pieces > pieces_left) return true;
    pieces_left -= pieces;
    return false;
  });
  return window;
}

std::vector<Entry*> Planner::first_planned(std::size_t count) const {
  std::vector<Entry*> entries;
  entries.reserve(std::min(count, planned_.size()));
  for (Entry* entry : planned_) {
    if (entries.size() == count) break;
    entries.push_back(entry);
  }
  return entries;
}

std::vector<JobId> Planner::next_in_line(std::size_t count) const {
  std::vector<JobId> jobs;
  const auto gather = [&](const auto& entries) {
    const std::size_t most = jobs.size() + count;
    for (const Entry* entry : entries) {
      if (jobs.size() == most) break;
      if (!is_absence(entry->job)) jobs.push_back(entry->job);
    }
  };
  gather(planned_);
  gather(unplanned_.entries);
  return jobs;
}

bool Planner::might_start(const Entry& entry) const {
  return entry.claim.least_cpus <= pool_.idle_cpus() ||
         entry.claim.demand.sharing == Sharing::TimeShared;
}

// By priority, and then by wait over predicted run time.
std::vector<Entry*> Planner::start_candidates(Time now) {
  struct Candidate {
    bool before_gaps;
    std::int64_t priority;
    double urgency;
    Entry* entry;
  };
  std::vector<Candidate> candidates;
  const auto gather = [&](const auto& entries) {
    std::size_t depth = 0;
    for (Entry* entry : entries) {
      if (depth++ == kCandidateDepth) break;
      const Time not_before = entry->claim.demand.not_before;
      if (!is_open(*entry, now) || entry->tried_in_round == round_ || !might_start(*entry))
        continue;
      const std::chrono::duration<double> wait =
          now - std::max(entry->eligible, not_before) + std::chrono::seconds{1};
      candidates.push_back({!entry->waits_for_gap(), entry->rank(),
                            wait / entry->account->predict(entry->limit), entry});
    }
  };
  gather(planned_);
  gather(unplanned_.entries);
  std::ranges::sort(candidates, [](const Candidate& left, const Candidate& right) {
    return std::tie(right.before_gaps, right.priority, right.urgency, left.entry->job) <
           std::tie(left.before_gaps, left.priority, left.urgency, right.entry->job);
  });
  std::vector<Entry*> entries;
  entries.reserve(candidates.size());
  for (const Candidate& candidate : candidates) entries.push_back(candidate.entry);
  return entries;
}

// Step 2. The index of planned jobs lags behind until reindex().
void Planner::push_back(const std::vector<Entry*>& entries) {
  for (auto position = entries.rbegin(); position != entries.rend(); ++position) {
    Entry& entry = **position;
    const Demand& demand = entry.claim.demand;
    const Time deadline = *entry.promise - settings_.launch_margin;
    if (entry.start() >= deadline) continue;
    calendar_.lift(demand, entry.booking);
    const Time start = latest_start(calendar_, demand, entry.booking, deadline);
    entry.booking.slot = {start, start + demand.length};
    calendar_.book(demand, entry.booking);
  }
}

// Step 3. Returns whether it got through the candidates.
bool Planner::fill_present(const std::vector<Entry*>& candidates, Time now) {
  std::int64_t effort = 0;
  for (Entry* entry : candidates) {
    if (effort >= kEffortPerPass) return false;
    entry->tried_in_round = round_;
    if (!might_start(*entry)) continue;
    if (entry->claim.fixed_pieces.empty()) effort += 1 + std::ssize(entry->booking.pieces) / 4;
    if (entry->stage == Stage::Planned) {
      move_earlier(*entry, {now, now + Duration{1}});
    } else if (std::optional<Booking> place = place_at(calendar_, entry->claim, now)) {
      plan(*entry, std::move(*place), now);
    }
    if (entry->stage != Stage::Planned || entry->start() > now) continue;
    start(*entry);
    if (!entry->claim.fixed_pieces.empty()) ++effort;
  }
  return true;
}

// Step 4.
void Planner::pull_forward(const std::vector<Entry*>& entries, Time now) {
  for (Entry* entry : entries) {
    if (entry->stage != Stage::Planned) continue;
    move_earlier(*entry, {now, kNever});
    reindex(*entry);
  }
}

// Moves a planned job to its first place within `starts`, if that is before the one it has.
void Planner::move_earlier(Entry& entry, Interval starts) {
  const Demand& demand = entry.claim.demand;
  starts.end = std::min(starts.end, entry.start());
  if (starts.begin >= starts.end) return;
  prepare_search(entry.claim, starts.begin);
  // Its own booking can be in the way only of a slot that reaches it.
  const bool lifted = starts.end + demand.length > entry.start();
  if (lifted) calendar_.lift(demand, entry.booking);
  std::optional<Booking> place =
      earliest_place(calendar_, entry.claim, starts, entry.booking.pieces);
  if (place) {
    if (!lifted) calendar_.lift(demand, entry.booking);
    if (place->pieces != entry.booking.pieces) mark_unsaved(entry);
    entry.booking = std::move(*place);
  }
  if (lifted || place) calendar_.book(demand, entry.booking);
}

void Planner::reindex(Entry& entry) {
  if (entry.sort_time == entry.start()) return;
  auto handle = planned_.extract(&entry);
  entry.sort_time = entry.start();
  planned_.insert(std::move(handle));
  mark_unsaved(entry);
}

void Planner::tidy(Time now) {
  catch_up(now);
  auto position = planned_.begin();
  if (tidy_cursor_) {
    Entry last{.job = tidy_cursor_->second, .sort_time = tidy_cursor_->first};
    position = planned_.upper_bound(&last);
  } else {
    tidy_wanted_ = false;
  }
  std::vector<Entry*> entries;
  for (; position != planned_.end() && entries.size() < settings_.window; ++position) {
    entries.push_back(*position);
  }
  tidy_cursor_.reset();
  if (position != planned_.end()) tidy_cursor_ = {entries.back()->sort_time, entries.back()->job};
  pull_forward(entries, now);
  start_due(now);
  forecasts_stale_ = true;

  // Nodes that no job names any more go back to their classes.
  if (!tidy_cursor_ && !apart_.empty()) {
    if (NodeNames named = names_in_use(); named != apart_) rebuild(now, std::move(named));
  }
}

}  // namespace rota::plan
