#include "core/reservations.h"

#include <doctest/doctest.h>

#include "core/test_cluster.h"
#include "model/limits.h"
#include "model/time_text.h"
#include "refusal.h"

namespace rota::core {
namespace {

JobSpec taking(std::uint32_t nodes, Duration limit, std::string reservation = {}) {
  JobSpec spec =
      spec_of({.min_nodes = nodes, .max_nodes = nodes, .sharing = Sharing::Exclusive}, limit);
  spec.reservation = std::move(reservation);
  return spec;
}

TestCluster of_nodes(std::size_t count, Settings settings = {}) {
  return TestCluster{std::vector<Resources>(count, {2, 0, 8}), std::move(settings)};
}

ReservationOrder booking(std::uint32_t nodes, Duration from, Duration length) {
  return {.name = "r",
          .begin = kDawn + from,
          .length = length,
          .node_count = nodes,
          .users = {"user1"}};
}

}  // namespace

TEST_CASE("other jobs go round a reservation, and its own are promised its beginning") {
  TestCluster cluster = of_nodes(2);
  REQUIRE(cluster.reserve(booking(2, 1h, 1h)));
  CHECK(cluster.state(cluster.submit(taking(1, 30min))) == JobState::Running);
  const JobId too_long = cluster.submit(taking(1, 90min));
  CHECK(cluster.view("2").expected == kDawn + 2h);
  const JobId inside = cluster.submit(taking(2, 30min, "r"));
  CHECK(cluster.job(inside).promised == kDawn + 1h + 1s);
  CHECK(cluster.view("3").reason == WaitReason::Reservation);
  CHECK_REFUSED(cluster.try_submit({user(2), {}, taking(1, 1min, "r")}), "is not for user2");
  CHECK_REFUSED(cluster.try_submit(taking(1, 2h, "r")),
                "never fits in what is left of the reservation r; use -t 1h");
  REQUIRE(on_cancel_reservations(*cluster.core, user(0, true), {"r"}, cluster.now));
  cluster.commit();
  CHECK(cluster.job(inside).spec->reservation.empty());
  CHECK(cluster.bookings.at(too_long).slot.begin < kDawn + 2h);
}

TEST_CASE("a clash offers the nearest free time, before or after") {
  TestCluster cluster = of_nodes(1);
  REQUIRE(cluster.reserve(booking(1, 10h, 4h)));
  ReservationOrder early = booking(1, 10h + 30min, 1h);
  early.name = "second";
  CHECK_REFUSED(cluster.reserve(early), "the nearest free time is --begin 2024-10-04T09:00Z");
  early.begin = kDawn + 13h;
  CHECK_REFUSED(cluster.reserve(early), "--begin 2024-10-04T14:00Z");
}

TEST_CASE("a job that its full reservation shuts out does not cost its owner other promises") {
  TestCluster cluster = of_nodes(2);
  REQUIRE(cluster.reserve(booking(1, 1h, 1h)));
  cluster.submit(taking(1, 50min, "r"));
  const JobId left_over = cluster.submit(taking(1, 50min, "r"));
  CHECK_FALSE(cluster.job(left_over).promised);
  CHECK(cluster.job(cluster.submit(taking(2, 3h))).promised);
}

TEST_CASE("a job that outlasts its reservation is held if the rights do not allow it outside") {
  TestCluster cluster =
      of_nodes(2, {.rights = {{.who = "user1", .jobs = {1, 15min}, .reserve = Allowance{2, 3h}}}});
  REQUIRE(cluster.reserve(booking(2, 1h, 2h), user(1)));
  const JobId job = cluster.submit(taking(2, 1h, "r"));
  REQUIRE(on_cancel_reservations(*cluster.core, user(1), {"r"}, cluster.now));
  cluster.commit();
  cluster.control(Action::Release, job);
  CHECK(cluster.job(job).hold == Hold::Owner);
  CHECK(
      cluster.job(job).changes.back().note.starts_with("held, because the reservation r is over"));
  REQUIRE(cluster.update(job, [](JobSpec& spec) { spec = taking(1, 10min); }));
  cluster.control(Action::Release, job);
  CHECK(cluster.state(job) == JobState::Running);
}

TEST_CASE("the name of a reservation that is over does not free an array's tasks from rights") {
  TestCluster cluster = of_nodes(2, {.rights = {{.who = "user1", .jobs = {1, 15min}}}});
  REQUIRE(cluster.reserve(booking(2, 1h, 2h)));
  JobSpec spec = array_of("0-1");
  spec.reservation = "r";
  const JobId array =
      cluster.try_submit({.caller = user(1), .spec = spec, .hold = true}).value().job;
  REQUIRE(on_cancel_reservations(*cluster.core, user(0, true), {"r"}, cluster.now));
  CHECK_REFUSED(cluster.update(array, [](JobSpec& edited) { edited.limit = 9h; }),
                "the reservation r is over");
}

TEST_CASE("maintenance lists the promises that it would break, and needs force") {
  TestCluster cluster = of_nodes(1);
  cluster.submit(taking(1, 1h));
  const JobId waiting = cluster.submit(taking(1, 2h));
  ReservationOrder order{.begin = kDawn + 2h, .length = 1h, .maintenance = true};
  CHECK_REFUSED(cluster.reserve(order, user(1)), "only an admin");
  CHECK_REFUSED(cluster.reserve(order), "would break 1 promise:\n  job 2 of user1, promised for");
  CHECK(cluster.job(waiting).withdrawn_promises.empty());
  CHECK(cluster.reservations.empty());
  order.force = true;
  CHECK(cluster.reserve(order).value().remarks.size() == 1);
  CHECK(cluster.job(waiting).withdrawn_promises.at(0).cause == PromiseCause::AdminChange);
  CHECK(cluster.view("2").expected == kDawn + 3h);
  CHECK(cluster.view("2").explanation == "for 1 whole node, after the maintenance maintenance_1");
  CHECK_REFUSED(cluster.reserve({.length = kMaxDuration}), "give a length");
}

TEST_CASE("maintenance that the slack can absorb needs no force") {
  TestCluster cluster = of_nodes(1);
  cluster.submit(taking(1, 8h));
  const JobId waiting = cluster.submit(taking(1, 2h));
  REQUIRE(cluster.reserve({.begin = kDawn + 8h + 10min, .length = 1h, .maintenance = true}));
  CHECK(cluster.job(waiting).withdrawn_promises.empty());
  CHECK(cluster.view("2").expected == kDawn + 9h + 10min);
}

TEST_CASE("a standing reservation comes back every week, and refuses what never fits between") {
  TestCluster cluster = of_nodes(2);
  REQUIRE(cluster.reserve({.name = "tests",
                           .hours = parse_week_hours("Mon-Fri 09:00-10:00").value(),
                           .node_count = 1,
                           .users = {"*"}}));
  cluster.submit(taking(2, 30h));
  CHECK(cluster.view("1").expected == kDawn + 10h);
  cluster.submit(taking(2, 60h));
  CHECK(cluster.view("2").expected == kDawn + 7 * 24h + 10h);
  CHECK_REFUSED(cluster.try_submit(taking(2, 80h)), "never fits between the reservations");
  cluster.restart();
  cluster.connect(1);
  cluster.connect(2);
  CHECK(cluster.job(cluster.submit(taking(1, 30min, "tests"))).promised == kDawn + 9h + 1s);
  CHECK_REFUSED(cluster.reserve({.hours = parse_week_hours("Tue").value(), .node_count = 2}),
                "the reservation tests has n2");
}

TEST_CASE("a limit that is cut to less than has passed leaves the job time to be cleaned up") {
  TestCluster cluster = of_nodes(1);
  const JobId running = cluster.submit(taking(1, 4h));
  cluster.pass(1h);
  REQUIRE(cluster.update(running, [](JobSpec& spec) { spec.limit = 1min; }));
  const JobId next = cluster.submit(taking(1, 1h));
  cluster.pass(10s);
  CHECK(cluster.job(next).withdrawn_promises.empty());
}

TEST_CASE("a running job gets more time out of others' slack, and beyond that only by force") {
  TestCluster cluster = of_nodes(1);
  const JobId running = cluster.submit(taking(1, 4h));
  const JobId waiting = cluster.submit(taking(1, 1h));
  CHECK(cluster.update(running, [](JobSpec& spec) { spec.limit = 4h + 50min; }));
  const auto much = [](JobSpec& spec) { spec.limit = 6h; };
  CHECK_REFUSED(cluster.update(running, much), "promised to other jobs");
  CHECK_REFUSED(cluster.update(running, much, user(1), true), "only an admin");
  CHECK_REFUSED(cluster.update(running, much, user(0, true)), "would break 1 promise:\n  job 2");
  CHECK(cluster.job(waiting).withdrawn_promises.empty());
  CHECK(cluster.update(running, much, user(0, true), true).value().remarks.size() == 1);
  CHECK(cluster.job(waiting).promised > kDawn + 6h);
}

TEST_CASE("a refusal offers no gap that a time in whole seconds would miss") {
  TestCluster cluster{{{2, 0, 8}}};
  cluster.now += 500ms;
  const JobId first = cluster.submit();
  JobSpec spec = spec_of();
  spec.begin = cluster.bookings.at(first).slot.end + 10min;
  cluster.submit(spec);
  ReservationOrder order{.begin = kDawn + 30min, .length = 10min};
  const std::string refusal = cluster.reserve(order).error().message;
  order.begin = parse_time(refusal.substr(refusal.find("--begin 2") + 8), cluster.now).value();
  CHECK(cluster.reserve(order));
}

}  // namespace rota::core
