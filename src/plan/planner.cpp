#include "plan/planner.h"

#include <algorithm>

#include "plan/absence.h"
#include "plan/search.h"

namespace rota::plan {

void Planner::add(Request request, Time now) {
  set_apart(request.demand, now);
  admit(make_entry(std::move(request)), now);
}

void Planner::change(Request request, PromiseCause cause, Time now) {
  set_apart(request.demand, now);
  const std::optional<Time> promise = entries_.at(request.job).promise;
  remove(request.job);
  Entry& entry = make_entry(std::move(request), promise);
  if (promise && replace_within_promise(entry, now)) return;
  if (promise) withdraw_promise(entry, cause);
  admit(entry, now);
}

void Planner::remove(JobId job) {
  const auto found = entries_.find(job);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  if (entry.stage >= Stage::Planned) {
    if (!stale_) calendar_.lift(entry.claim.demand, entry.booking);
    mark_unsaved(entry);
  }
  if (entry.stage == Stage::Running && !stale_) pool_.give_back(entry.claim.demand, entry.shares);
  leave(entry);
  entries_.erase(found);
  note_freed_room();
}

void Planner::set_boost(UserId user, std::int64_t boost) {
  if (std::exchange(boosts_[user], boost) == boost) return;
  for (auto position = accounts_.lower_bound({user});
       position != accounts_.end() && position->first.user == user; ++position) {
    Account& owner = position->second;
    for (Entry* entry : owner.backlog.entries) unplanned_.entries.erase(entry);
    owner.boost = boost;
    unplanned_.entries.insert(owner.backlog.entries.begin(), owner.backlog.entries.end());
    pass_wanted_ = pass_wanted_ || !owner.backlog.entries.empty();
  }
}

void Planner::replan(Time now) {
  catch_up(now);
  pass_wanted_ = false;
  forecasts_stale_ = true;
  if (std::exchange(next_opening_, kNever) <= now) room_freed_ = true;
  if (!unplanned_.entries.empty()) {
    for (const auto& [id, closed] : closures_) {
      next_opening_ = std::min(next_opening_, closed.closure.times->window_after(now).end);
    }
  }
  if (settings_.policy == Policy::Promise) {
    grant_promises(now);
    promise_pass(now);
    start_due(now);
  } else {
    classic_pass(now);
  }
}

Time Planner::next_deadline() const {
  if (pass_wanted_ || stale_ || !may_be_granted_.empty()) return Time::min();
  Time deadline = next_opening_;
  for (const Schedule* schedule : {&planned_, &running_}) {
    if (!schedule->empty()) deadline = std::min(deadline, (*schedule->begin())->sort_time);
  }
  return deadline;
}

std::optional<Standing> Planner::standing(JobId job) const {
  const auto found = entries_.find(job);
  if (found == entries_.end()) return std::nullopt;
  const Entry& entry = found->second;
  Standing standing{.stage = entry.stage,
                    .promise = entry.promise,
                    .nodes = entry.claim.demand.min_nodes,
                    .cpus = entry.claim.least_cpus};
  if (entry.stage == Stage::Unplanned && entry.forecast < kNever)
    standing.expected = entry.forecast;
  if (entry.stage >= Stage::Planned) {
    standing.expected = entry.start();
    standing.nodes = 0;
    for (const Piece& piece : entry.booking.pieces) standing.nodes += piece.nodes;
  }
  return standing;
}

std::optional<std::string> Planner::blocking_counter(JobId job, Time now) const {
  const Entry& entry = entries_.at(job);
  // Its own booking is in the counts, so look no further than where that begins.
  const Time end = std::min(now + entry.claim.demand.length,
                            entry.stage == Stage::Planned ? entry.start() : kNever);
  for (const Counted& use : entry.claim.demand.counters) {
    const Counter& counter = calendar_.counter(use.name);
    if (counter.used.first_above({now, end}, counter.capacity - use.count)) return use.name;
  }
  return std::nullopt;
}

bool Planner::is_first_in_line(JobId job) const {
  for (const Entry* entry : unplanned_.entries) {
    if (!is_absence(entry->job)) return entry->job == job;
  }
  return false;
}

std::vector<BookingRecord> Planner::take_bookings() {
  std::vector<BookingRecord> records;
  records.reserve(unsaved_.size());
  for (const JobId job : unsaved_) {
    records.push_back({.job = job});
    const auto found = entries_.find(job);
    if (found == entries_.end()) continue;
    found->second.unsaved = false;
    if (found->second.stage >= Stage::Planned) records.back().booking = found->second.booking;
  }
  unsaved_.clear();
  return records;
}

Account& Planner::account(AccountKey key) {
  const auto [position, is_new] = accounts_.try_emplace(key);
  if (is_new) position->second = {.key = key, .boost = boosts_[key.user]};
  return position->second;
}

Account& Planner::account_for(const Request& request, bool promised) {
  if (request.gaps_only && !promised) return account({request.user, Purse::Gaps});
  return account(
      {request.user, request.urgent ? Purse::Urgent : Purse::Plain, request.demand.reservation});
}

void Planner::may_grant(const Account& account) {
  if (settings_.policy == Policy::Promise && account.key.purse != Purse::Gaps)
    may_be_granted_.insert(account.key);
}

// Whether the job's own times let it start now. If not, a pass is due when they do.
bool Planner::is_open(const Entry& entry, Time now) {
  const Time opening = entry.claim.demand.first_start_from(now);
  if (opening > now && entry.stage == Stage::Unplanned)
    next_opening_ = std::min(next_opening_, opening);
  return opening <= now;
}

Entry& Planner::make_entry(Request request, std::optional<Time> promise) {
  const auto [position, is_new] = entries_.try_emplace(request.job);
  ROTA_ASSERT(is_new);
  position->second = {.job = request.job,
                      .account = &account_for(request, promise.has_value()),
                      .priority = request.priority,
                      .eligible = request.eligible,
                      .limit = request.limit,
                      .claim = calendar_.claim(std::move(request.demand)),
                      .promise = promise,
                      .gaps_only = request.gaps_only};
  return position->second;
}

Backlog& Planner::backlog_of(Account& account) {
  return settings_.policy == Policy::Promise ? account.backlog : unplanned_;
}

// An entry is Parked whenever it is in no index, so every change of stage is leave(), enter().
void Planner::enter(Entry& entry, Stage stage) {
  entry.stage = stage;
  entry.work = work_of(entry.claim, entry.limit);
  if (stage == Stage::Unplanned) {
    for (Backlog* backlog : {&unplanned_, &entry.account->backlog}) {
      backlog->entries.insert(&entry);
      backlog->work += entry.work;
    }
  } else if (stage == Stage::Planned) {
    entry.sort_time = entry.start();
    planned_.insert(&entry);
    entry.account->promised_work += entry.work;
  } else if (stage == Stage::Running) {
    entry.sort_time = entry.booking.slot.end;
    running_.insert(&entry);
  }
}

void Planner::leave(Entry& entry) {
  Account& owner = *entry.account;
  const Stage stage = std::exchange(entry.stage, Stage::Parked);
  if (stage == Stage::Unplanned) {
    for (Backlog* backlog : {&unplanned_, &owner.backlog}) {
      backlog->entries.erase(&entry);
      backlog->work -= entry.work;
    }
  } else if (stage == Stage::Planned) {
    planned_.erase(&entry);
    owner.promised_work -= entry.work;
  } else if (stage == Stage::Running) {
    running_.erase(&entry);
    return;
  }
  if (!owner.backlog.entries.empty()) may_grant(owner);
}

void Planner::mark_unsaved(Entry& entry) {
  if (!is_sleep(entry.job) && !std::exchange(entry.unsaved, true)) unsaved_.push_back(entry.job);
}

// The entry's booking is in the calendar and covers the present.
void Planner::start(Entry& entry) {
  leave(entry);
  entry.shares = pool_.take(entry.claim.demand, entry.booking.pieces);
  enter(entry, Stage::Running);
  mark_unsaved(entry);
  notices_.starts.push_back({entry.job, entry.shares});
}

void Planner::start_due(Time now) {
  while (!planned_.empty() && (*planned_.begin())->start() <= now) start(**planned_.begin());
}

void Planner::note_freed_room() {
  pass_wanted_ = room_freed_ = true;
  may_be_granted_.merge(shut_out_);
  tidy_wanted_ = planned_.size() > settings_.window || !apart_.empty();
}

}  // namespace rota::plan
