#include "core/random_rules.h"

#include <doctest/doctest.h>

namespace rota::core {
namespace {

WeekHours of_every_hour(std::int32_t first_minute, std::int32_t end_minute) {
  WeekHours hours;
  for (std::int32_t hour = 0; hour < kWeekSeconds; hour += 3600) {
    hours.push_back({hour + first_minute * 60, hour + end_minute * 60});
  }
  return hours;
}

Duration into_hour(Time time) { return time.time_since_epoch() % 1h; }

bool lies_in_minutes(Interval run, Duration first, Duration end) {
  return into_hour(run.begin) >= first && into_hour(run.begin) + (run.end - run.begin) <= end;
}

bool overlaps(const Reservation& reservation, Interval run) {
  const Time begin = std::max(run.begin, reservation.span.begin);
  const Time end = std::min(run.end, reservation.span.end);
  if (begin >= end || reservation.hours.empty()) return begin < end;
  const WeekSpan& span = reservation.hours.front();
  for (Time hour = begin - into_hour(begin); hour < end; hour += 1h) {
    if (hour + std::chrono::seconds{span.begin} < end &&
        hour + std::chrono::seconds{span.end} > begin)
      return true;
  }
  return false;
}

}  // namespace

void add_random_rules(Dice& dice, Settings& settings) {
  settings.queues.push_back({.name = "narrow",
                             .max_running = 2,
                             .nodes = {"n1", "n2"},
                             .hours = of_every_hour(30, 55),
                             .max_running_per_user = 1});
  settings.queues.push_back(
      {.name = "whole", .max_running_nodes = 3, .whole_nodes = true, .priority = 5});
  settings.queues.push_back({.name = "urgent", .urgent = true});
  settings.queues.push_back({.name = "spare", .preemptible = true});
  settings.rights = {{.who = "user1", .jobs = {1, 5min}, .max_running = 3},
                     {.who = "user1",
                      .during = "early",
                      .hours = of_every_hour(0, 20),
                      .reserve = Allowance{2, 15min}},
                     {.who = "user2", .reserve = Allowance{}}};
  settings.projects = {{.name = "small",
                        .members = {"user2"},
                        .per = GrantPeriod::Day,
                        .grant = dice.seconds(20'000),
                        .soft_quota = 6h,
                        .hard_quota = 8h},
                       {.name = "large", .members = {"*"}}};
  settings.accounting.hard_interval = 1min;
  settings.priority = {.users = {{"user3", 3}},
                       .size = dice.pick<std::int32_t>({0, 20}),
                       .age = dice.pick<std::int32_t>({0, 60}),
                       .fair_share = dice.pick<std::int32_t>({0, 10})};
}

void add_random_wishes(Dice& dice, const TestCluster& cluster, JobSpec& spec) {
  if (dice.one_in(2)) spec.queue = dice.pick<std::string>({"narrow", "whole", "urgent", "spare"});
  if (dice.one_in(2)) spec.checkpoint = Checkpoint{10, dice.seconds(20)};
  if (dice.one_in(8)) spec.quantum = 30s + dice.seconds(300);
  std::vector<std::string> names;
  names.reserve(cluster.reservations.size());
  for (const auto& entry : cluster.reservations) names.push_back(entry.second.name);
  if (!names.empty() && dice.one_in(4)) spec.reservation = dice.pick(names);
}

ReservationOrder random_order(Dice& dice, Time now, std::uint32_t nodes) {
  ReservationOrder order{.length = dice.seconds(1200),
                         .node_count = dice.roll(1, std::max(1U, nodes / 2)),
                         .users = {"*"}};
  if (!dice.one_in(4)) order.begin = now + dice.seconds(3000);
  if (dice.one_in(5)) order.named_nodes = {compose("n{}", dice.roll(1, nodes))};
  order.maintenance = dice.one_in(6);
  order.force = dice.one_in(8);
  if (dice.one_in(6)) {
    const auto minute = static_cast<std::int32_t>(dice.roll(1, 45));
    order.hours = of_every_hour(minute, minute + 10);
    order.length.reset();
    if (dice.one_in(2)) order.end = now + 3h;
  }
  return order;
}

void check_rules_at_start(const TestCluster& cluster, const Job& job) {
  const JobSpec& spec = *job.spec;
  // A job with no promise may start a second late.
  const Interval run{*job.start, *job.start + run_limit(job) - (job.promised ? 0s : 1s)};
  if (spec.queue == "narrow") {
    REQUIRE(lies_in_minutes(run, 30min, 55min));
    for (const NodeShare& share : job.nodes) REQUIRE(number(share.node) < 2);
  }
  if (job.owner.name == "user1" && spec.reservation.empty() &&
      (job.nodes.size() > 1 || run_limit(job) > 5min)) {
    REQUIRE(lies_in_minutes(run, 0min, 20min));
  }
  const auto own = std::ranges::find(cluster.reservations, spec.reservation,
                                     [](const auto& entry) { return entry.second.name; });
  REQUIRE(spec.reservation.empty() == (own == cluster.reservations.end()));
  for (const auto& [id, reservation] : cluster.reservations) {
    const auto held =
        std::ranges::count_if(job.nodes, [&nodes = reservation.nodes](const NodeShare& share) {
          return std::ranges::count(nodes, share.node) > 0;
        });
    if (reservation.name == spec.reservation) {
      REQUIRE(held == std::ssize(job.nodes));
      REQUIRE((run.begin >= reservation.span.begin && run.end <= reservation.span.end));
      if (reservation.hours.empty()) continue;
      const WeekSpan& span = reservation.hours.front();
      REQUIRE(
          lies_in_minutes(run, std::chrono::seconds{span.begin}, std::chrono::seconds{span.end}));
    } else if (held > 0 && (spec.reservation.empty() || !own->second.maintenance)) {
      REQUIRE_FALSE(overlaps(reservation, {run.begin, run.end + job.overhead}));
    }
  }
}

void check_running_limits(const std::vector<const Job*>& running) {
  std::map<std::string, int> narrow;
  std::size_t whole_nodes = 0;
  int of_user1 = 0;
  for (const Job* job : running) {
    if (job->spec->queue == "narrow")
      REQUIRE((++narrow[job->owner.name] <= 1 && narrow.size() <= 2));
    if (job->spec->queue == "whole") whole_nodes += job->nodes.size();
    if (job->owner.name == "user1") ++of_user1;
  }
  REQUIRE(whole_nodes <= 3);
  REQUIRE(of_user1 <= 3);
}

}  // namespace rota::core
