// Step 1: a new job's place and promise, the budget that limits promises, and forecasts for the
// jobs that have none.
#include <algorithm>

#include "plan/absence.h"
#include "plan/planner.h"
#include "plan/search.h"

namespace rota::plan {
namespace {

constexpr int kGrantsPerPass = 64;
// Jobs further back in a backlog reuse the last first fit: the work ahead of them matters more.
constexpr int kSearchedForecasts = 32;
constexpr int kSearchedForecastsInAll = 128;
// So much must pass between refreshes, for each job in the backlog.
constexpr std::chrono::microseconds kForecastRest{50};

}  // namespace

// The entry is in no index.
void Planner::admit(Entry& entry, Time now) {
  pass_wanted_ = true;
  std::optional<Booking> place = earliest_place(calendar_, entry.claim, {now, kNever});
  if (!place) return shut_out(entry, now);
  const bool fits_now = starts_at_once(*entry.account, place->slot.begin, now);
  if (fits_now || !joins_backlog(*entry.account, work_of(entry.claim, entry.limit))) {
    plan(entry, std::move(*place), now);
    if (fits_now) start(entry);
    return;
  }
  entry.forecast = entry.claim.demand.first_start_from(
      forecast(place->slot.begin, backlog_of(*entry.account).work));
  enter(entry, Stage::Unplanned);
}

// The entry found no place. If other jobs' slots fill its nodes up to their end, it may still get
// one when those end early; otherwise it is parked.
void Planner::shut_out(Entry& entry, Time now) {
  if (!fits_when_idle(calendar_, entry.claim, now)) return leave(entry);
  entry.forecast = kNever;
  if (entry.stage != Stage::Unplanned) enter(entry, Stage::Unplanned);
  if (settings_.policy != Policy::Promise || entry.waits_for_gap()) return;
  may_be_granted_.erase(entry.account->key);
  shut_out_.insert(entry.account->key);
}

bool Planner::within_budget(const Account& account, std::int64_t work) const {
  const std::int64_t budget =
      calendar_.total_cpus() * std::chrono::floor<std::chrono::seconds>(settings_.budget).count();
  return account.promised_work == 0 || account.promised_work + work <= budget;
}

// A new job never passes its owner's backlog, or small jobs could starve a large one.
bool Planner::joins_backlog(Account& account, std::int64_t work) {
  return settings_.policy != Policy::Promise || account.key.purse == Purse::Gaps ||
         !account.backlog.entries.empty() || !within_budget(account, work);
}

// Room that has just been freed is no gap until the other jobs have had their turn.
bool Planner::starts_at_once(const Account& account, Time start, Time now) const {
  const bool others_first = account.key.purse == Purse::Gaps && room_freed_;
  return start == now && settings_.policy == Policy::Promise && !others_first;
}

Time Planner::promise_for(const Demand& demand, Time start, Time now) const {
  // A wait that the job asked for earns no slack.
  const Duration wait = std::max(Duration::zero(), start - demand.first_start_from(now));
  const auto slack = std::chrono::ceil<Duration>(wait * settings_.slack);
  return std::chrono::ceil<std::chrono::seconds>(start + slack + settings_.launch_margin);
}

// Books a place for an entry that has none, and promises it unless it has a promise.
void Planner::plan(Entry& entry, Booking booking, Time now) {
  leave(entry);
  entry.booking = std::move(booking);
  calendar_.book(entry.claim.demand, entry.booking);
  enter(entry, Stage::Planned);
  mark_unsaved(entry);
  if (entry.promise || entry.gaps_only) return;
  entry.promise = promise_for(entry.claim.demand, entry.start(), now);
  if (is_absence(entry.job)) return;
  notices_.promises.push_back({.job = entry.job, .promise = entry.promise});
}

void Planner::grant_promises(Time now) {
  for (int granted = 0; granted < kGrantsPerPass && !may_be_granted_.empty();) {
    // Among the users whose next job fits their budget, priority and then age decide.
    Entry* next = nullptr;
    std::erase_if(may_be_granted_, [&](const AccountKey& key) {
      const Account& owner = accounts_.at(key);
      if (owner.backlog.entries.empty()) return true;
      Entry* first = *owner.backlog.entries.begin();
      if (!within_budget(owner, first->work)) return true;
      if (next == nullptr || ByPriority{}(first, next)) next = first;
      return false;
    });
    if (next == nullptr) return;
    if (std::optional<Booking> place = earliest_place(calendar_, next->claim, {now, kNever})) {
      plan(*next, std::move(*place), now);
    } else {
      shut_out(*next, now);
    }
    ++granted;
  }
}

// As if the work ahead were a liquid that the whole cluster drains.
Time Planner::forecast(Time first_fit, std::int64_t work_ahead) const {
  return first_fit +
         std::chrono::seconds{work_ahead / std::max<std::int64_t>(1, calendar_.total_cpus())};
}

void Planner::refresh_forecasts(Time now) {
  if (stale_ || now < forecasts_due_ || !std::exchange(forecasts_stale_, false)) return;
  const std::size_t waiting = unplanned_.entries.size();
  forecasts_due_ = now + std::chrono::floor<std::chrono::seconds>(kForecastRest * waiting);
  int searches_left = kSearchedForecastsInAll;
  if (settings_.policy != Policy::Promise) return refresh_forecasts(unplanned_, now, searches_left);
  for (const auto& [key, owner] : accounts_) refresh_forecasts(owner.backlog, now, searches_left);
}

void Planner::refresh_forecasts(const Backlog& backlog, Time now, int& searches_left) {
  if (backlog.entries.empty()) return;
  // Without a search, the first job's last forecast has to do.
  Time first_fit = searches_left > 0 ? now : std::max(now, (*backlog.entries.begin())->forecast);
  std::int64_t work_ahead = 0;
  int searches = 0;
  // Under `priority` no job passes those at the front, so their places tell more than their work.
  std::vector<std::pair<const Demand*, Booking>> booked;
  for (Entry* entry : backlog.entries) {
    const Demand& demand = entry->claim.demand;
    std::optional<Booking> place;
    if (searches < kSearchedForecasts && searches_left > 0 && demand.first_start_from(now) <= now) {
      ++searches;
      --searches_left;
      place = earliest_place(calendar_, entry->claim, {now, kNever});
      first_fit = place ? place->slot.begin : kNever;
    }
    entry->forecast = demand.first_start_from(forecast(first_fit, work_ahead));
    if (place && settings_.policy == Policy::Priority) {
      calendar_.book(demand, *place);
      booked.emplace_back(&demand, std::move(*place));
    } else {
      work_ahead += entry->work;
    }
  }
  for (const auto& [demand, place] : booked) calendar_.lift(*demand, place);
}

Standing Planner::quote(const Request& request, Time now, std::vector<Victim> victims) {
  set_apart(request.demand, now);
  const Claim claim = calendar_.claim(request.demand);
  const std::optional<Booking> place = earliest_place(calendar_, claim, {now, kNever});
  if (!place)
    return {.stage = fits_when_idle(calendar_, claim, now) ? Stage::Unplanned : Stage::Parked};
  const Time start = place->slot.begin;
  if (!victims.empty() && !request.gaps_only) {
    if (const auto sooner = start_after_victims(claim, std::move(victims), {now, start})) {
      if (settings_.policy != Policy::Promise)
        return {.stage = Stage::Unplanned, .expected = sooner};
      return {
          .stage = Stage::Planned,
          .expected = sooner,
          .promise = std::chrono::ceil<std::chrono::seconds>(*sooner + settings_.launch_margin)};
    }
  }
  Account& owner = account_for(request, false);
  const bool fits_now = starts_at_once(owner, start, now);
  if (fits_now && request.gaps_only) return {.stage = Stage::Unplanned, .expected = now};
  if (!fits_now && joins_backlog(owner, work_of(claim, request.limit))) {
    return {.stage = Stage::Unplanned,
            .expected = request.demand.first_start_from(forecast(start, backlog_of(owner).work))};
  }
  return {.stage = Stage::Planned,
          .expected = start,
          .promise = promise_for(request.demand, start, now)};
}

bool Planner::could_ever_run(const Demand& demand, std::optional<Time> from) const {
  const bool names_nodes = !demand.named_nodes.empty() || !demand.excluded_nodes.empty();
  if (!names_nodes && !stale_ && fits_when_idle(calendar_, calendar_.claim(demand), from))
    return true;
  const Calendar idle = idle_calendar(demand);
  return fits_when_idle(idle, idle.claim(demand), from);
}

Calendar Planner::idle_calendar(const Demand& demand) const {
  NodeNames apart;
  add_names(apart, demand);
  return Calendar{ordered_nodes(true), apart, capacities_};
}

}  // namespace rota::plan
