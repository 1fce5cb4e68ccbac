#include "client/plan_reader.h"

#include <algorithm>
#include <array>
#include <bit>
#include <set>

namespace rota::client {
namespace {

using std::chrono::days;
using std::chrono::hours;
using std::chrono::minutes;

constexpr days kFarthestAhead{30};
constexpr days kFarthestBack{1};
constexpr std::array<minutes, 14> kRoundSpans{
    minutes{2}, minutes{5}, minutes{15}, minutes{30}, hours{1}, hours{2}, hours{4},
    hours{8},   hours{12},  days{1},     days{2},     days{4},  days{7},  days{14}};

Result<PlanFacts> ask_for_facts(Connection& cluster, const wire::PlanRequest& request) {
  return cluster.call<wire::PlanPart>(request).and_then(
      [](const wire::PlanPart& part) { return decode_facts(part.facts); });
}

// From `from`, a round time within which the work and the bookings end.
Duration span_of_work(const PlanFacts& facts, Time from, bool compact) {
  std::vector<Time> ends;
  for (const Stay& stay : facts.stays) {
    if (!stay.absence) ends.push_back(std::max(stay.time.end, stay.promised.value_or(from)));
  }
  for (const ReservationFact& reservation : facts.reservations) {
    for (const Interval window : reservation.windows) {
      if (window.end <= from) continue;
      ends.push_back(window.end < kNever ? window.end : window.begin);
      break;
    }
  }
  std::erase_if(ends, [from](Time end) { return end <= from; });
  if (ends.empty()) return hours{1};
  const auto chosen = ends.end() - 1 - (compact ? std::ssize(ends) / 20 : 0);
  std::ranges::nth_element(ends, chosen);
  const auto round =
      std::ranges::find_if(kRoundSpans, [&](minutes span) { return from + span >= *chosen; });
  return round != kRoundSpans.end() ? *round : kFarthestAhead;
}

Interval settle_range(const PlanQuery& query, const PlanFacts& facts) {
  const Time now = facts.now;
  const Time anchor = std::max(now, query.from.value_or(now));
  Time until = query.until ? *query.until : anchor + span_of_work(facts, anchor, query.compact);
  if (!query.until && !query.compact) until = std::max(until, anchor + hours{1});
  const Duration least = query.compact && until > now ? minutes{1} : hours{1};
  const Duration back = std::clamp<Duration>((until - now) / 4, least, kFarthestBack);
  return {query.from.value_or(std::min(now, until) - back), until};
}

// Which CPUs of a node a job is drawn on follows from the jobs before it. So the past is read from
// a time that seldom changes, and the picture stays as it is while the range slides on.
Time steady_beginning(Interval past) {
  const auto length = static_cast<std::uint64_t>((past.end - past.begin).count());
  const Duration step{static_cast<Duration::rep>(std::bit_floor(length / 2 + 1))};
  return past.begin - past.begin.time_since_epoch() % step;
}

Result<void> add_job_names(Connection& cluster, Plan& plan) {
  std::vector<JobId> ids;
  for (const Stay& stay : plan.facts.stays) {
    if (stay.id != JobId{} && stay.time.begin < plan.range.end) ids.push_back(stay.id);
  }
  for (auto next = ids.begin(); next != ids.end();) {
    const auto end = next + std::min<std::ptrdiff_t>(kMaxNamesAtOnce, ids.end() - next);
    Result<PlanFacts> named =
        ask_for_facts(cluster, {.subject = wire::PlanSubject::Names, .jobs = {next, end}});
    if (!named) return pass_on(named);
    std::ranges::move(named->names, std::back_inserter(plan.facts.names));
    next = end;
  }
  return {};
}

Result<void> add_past_runs(Connection& cluster, Plan& plan, bool anonymous) {
  PlanFacts& facts = plan.facts;
  Interval range{plan.range.begin, std::min(plan.range.end, facts.now)};
  if (range.begin >= range.end) return {};
  range.begin = steady_beginning(range);
  Result<PlanFacts> past = ask_for_facts(cluster, {wire::PlanSubject::Past, range, anonymous});
  if (!past) return pass_on(past);
  // A run that has ended since the first answer is in both.
  std::set<std::pair<JobId, Time>> ended;
  for (const Stay& stay : past->stays) ended.emplace(stay.id, stay.time.begin);
  std::erase_if(facts.stays, [&ended](const Stay& stay) {
    return stay.tenure == Tenure::Running && ended.contains({stay.id, stay.time.begin});
  });
  facts.whole.begin = past->whole.begin;
  facts.stays.insert(facts.stays.begin(), std::make_move_iterator(past->stays.begin()),
                     std::make_move_iterator(past->stays.end()));
  std::ranges::move(past->names, std::back_inserter(facts.names));
  return {};
}

}  // namespace

Result<Plan> read_plan(Connection& cluster, const PlanQuery& query) {
  const Time now = wall_clock();
  const Interval widest{
      query.from.value_or(std::min(now, query.until.value_or(now)) - kFarthestBack),
      query.until.value_or(std::max(now, query.from.value_or(now)) + kFarthestAhead)};
  Result<PlanFacts> facts =
      ask_for_facts(cluster, {wire::PlanSubject::Present, widest, query.anonymous});
  if (!facts) return pass_on(facts);
  Plan plan{settle_range(query, *facts), std::move(*facts)};
  if (!query.anonymous) {
    if (const Result<void> named = add_job_names(cluster, plan); !named) return pass_on(named);
  }
  const Result<void> added = add_past_runs(cluster, plan, query.anonymous);
  if (!added) return pass_on(added);
  return plan;
}

}  // namespace rota::client
