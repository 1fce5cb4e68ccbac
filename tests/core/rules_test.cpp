#include <doctest/doctest.h>

#include "core/reconfigure.h"
#include "core/test_cluster.h"
#include "refusal.h"

namespace rota::core {
namespace {

// kDawn is midnight before a Friday.
constexpr Time kFridayNoon = kDawn + 12h;
constexpr Time kSaturday = kDawn + 24h;

JobSpec on_nodes(std::uint32_t nodes, Duration limit, std::string queue = {}) {
  JobSpec spec =
      spec_of({.min_nodes = nodes, .max_nodes = nodes, .sharing = Sharing::Exclusive}, limit);
  spec.queue = std::move(queue);
  return spec;
}

Settings student_rights() {
  const WeekHours off_peak = parse_week_hours("Mon-Fri 00:00-08:00; Sat-Sun").value();
  return {.groups = {{"students", {"user1", "@class"}}},
          .rights = {{.who = "*", .jobs = {.max_nodes = 1}},
                     {.who = "students", .jobs = {2, 15min}},
                     {.who = "students", .during = "off_peak", .hours = off_peak, .jobs = {4, 3h}},
                     {.who = "user2", .jobs = {3, 1h}}},
          .lines = {{"rights.1", 20}, {"rights.2", 25}}};
}

TestCluster at_noon(Settings settings, std::size_t nodes = 4) {
  TestCluster cluster{std::vector<Resources>(nodes, {2, 0, 8}), std::move(settings)};
  cluster.pass(kFridayNoon - kDawn);
  return cluster;
}

JobId submit_as(TestCluster& cluster, std::uint32_t uid, JobSpec spec) {
  return cluster.try_submit({user(uid), {}, std::move(spec)}).value().job;
}

}  // namespace

TEST_CASE("a job too large for the day is promised for the night, with no slack for that wait") {
  TestCluster cluster = at_noon(student_rights());
  const Receipt receipt = cluster.try_submit(on_nodes(4, 2h)).value();
  CHECK(receipt.remarks.at(0).find("only on Mon-Fri 00:00-08:00; Sat-Sun") != std::string::npos);
  CHECK(cluster.job(receipt.job).promised == kSaturday + 1s);
  CHECK(cluster.view("1").reason == WaitReason::Hours);
  CHECK(cluster.state(cluster.submit(on_nodes(2, 15min))) == JobState::Running);
}

TEST_CASE("a refusal by rights names each rule, its line, and the nearest request") {
  TestCluster cluster = at_noon(student_rights());
  const Result<Receipt> refused = cluster.try_submit(on_nodes(4, 4h));
  CHECK_REFUSED(
      refused, "4 nodes for 3h on Mon-Fri 00:00-08:00; Sat-Sun by the rights of students (line 25");
  CHECK_REFUSED(refused, "Use -t 3h, or -N 2 -t 15m");
}

TEST_CASE("one's own entry beats a group's, which beats everybody's, for admins too") {
  TestCluster cluster = at_noon(student_rights());
  policy::Caller in_class = user(2);
  in_class.groups = {"class"};
  CHECK_REFUSED(cluster.try_submit({in_class, {}, on_nodes(4, 10min)}), "rights of user2");
  in_class.user = user(3).user;
  CHECK(cluster.try_submit({in_class, {}, on_nodes(2, 10min)}));
  CHECK_REFUSED(cluster.try_submit({user(0, true), {}, on_nodes(2, 10min)}), "rights of *");
}

TEST_CASE("rights count the nodes that tasks need, and cut the default limit") {
  TestCluster cluster = at_noon(student_rights());
  const JobId by_day = cluster.submit({.shape = {.tasks = 4}});
  CHECK(cluster.job(by_day).spec->limit == 15min);
  CHECK(cluster.job(by_day).nodes.size() == 2);
  CHECK(cluster.job(cluster.submit({.shape = {.tasks = 5}})).promised > kSaturday);
}

TEST_CASE("a reload leaves a waiting job its hours and its promise, and so does a restart") {
  TestCluster cluster = at_noon(student_rights(), 3);
  const JobId job = cluster.submit(on_nodes(3, 2h));
  Settings stricter = cluster.core->settings;
  stricter.rights.erase(stricter.rights.begin() + 2);
  stricter.queues.push_back({.name = "new", .nodes = {"n1"}});
  REQUIRE(on_reconfigure(*cluster.core, stricter, cluster.now));
  cluster.commit();
  cluster.restart();
  for (std::size_t node = 1; node <= 3; ++node) cluster.connect(node);
  cluster.pass(12h);
  CHECK(cluster.job(job).start == kSaturday);
  CHECK(cluster.job(job).withdrawn_promises.empty());
}

TEST_CASE("a running job cannot be stretched out of its hours") {
  TestCluster cluster = at_noon(student_rights());
  cluster.pass(kDawn + 72h + 7h - cluster.now);
  const JobId job = cluster.submit(on_nodes(4, 30min));
  CHECK(cluster.update(job, [](JobSpec& spec) { spec.limit = 1h; }));
  CHECK_REFUSED(cluster.update(job, [](JobSpec& spec) { spec.limit = 2h; }), "use -t 1h at most");
  CHECK(cluster.update(
      job, [](JobSpec& spec) { spec.limit = 9h; }, user(0, true), true));
}

TEST_CASE("limits on waiting jobs count an array's tasks, and free up as jobs start") {
  TestCluster cluster = at_noon(
      {.queues = {{.name = "main", .max_queued = 6, .max_queued_per_user = 4}, {.name = "other"}}},
      1);
  const JobId running = cluster.submit(on_nodes(1, 1h));
  CHECK_REFUSED(cluster.try_submit(array_of("1-5")),
                "max_queued_per_user of the queue main lets 4 jobs wait, and 0 do already; submit "
                "at most 4 tasks");
  cluster.submit(array_of("1-4"));
  const JobId elsewhere = cluster.submit(on_nodes(1, 1h, "other"));
  CHECK_REFUSED(cluster.update(elsewhere, [](JobSpec& spec) { spec.queue = "main"; }),
                "max_queued_per_user");
  CHECK_REFUSED(cluster.try_submit({user(2), {}, array_of("1-3")}), "max_queued of the queue main");
  cluster.end(running);
  CHECK(cluster.try_submit(array_of("1-2")));
}

TEST_CASE("the advice in a refusal is in the job's own options, and is then accepted") {
  Settings settings = student_rights();
  settings.queues = {{.name = "main", .max_time = 48h},
                     {.name = "two", .max_nodes = 2, .max_memory = 2}};
  TestCluster cluster = at_noon(settings, 6);
  CHECK_REFUSED(cluster.try_submit(on_nodes(2, 72h)), "Use -t 3h, or -t 15m");
  CHECK_REFUSED(cluster.try_submit(JobSpec{.limit = 10h, .quantum = 4h}), "Use --quantum 3h");
  CHECK_REFUSED(cluster.try_submit(spec_of({.tasks = 9})), "Use -n 8");
  CHECK_REFUSED(cluster.try_submit(JobSpec{.queue = "two", .shape = {.tasks = 6}}), "use -n 4");
  CHECK(cluster.try_submit(JobSpec{.queue = "two", .shape = {.tasks = 4}}));
  CHECK_REFUSED(cluster.try_submit(
                    JobSpec{.queue = "two", .shape = {.cpus_per_task = 2, .memory_per_cpu = 2}}),
                "use --mem-per-cpu 1M");
  CHECK_REFUSED(cluster.try_submit(on_nodes(1, 1min, "two")), "leave out --exclusive");
}

TEST_CASE("max_cpus counts all of the whole nodes that a job needs") {
  TestCluster cluster = at_noon({.queues = {{.name = "main", .max_cpus = 4}}});
  CHECK_REFUSED(
      cluster.try_submit(spec_of({.tasks = 3, .tasks_per_node = 1, .sharing = Sharing::Exclusive})),
      "fewer than the 6");
  CHECK(cluster.try_submit(
      spec_of({.tasks = 2, .tasks_per_node = 1, .sharing = Sharing::Exclusive})));
}

TEST_CASE("a reload that lowers a queue's sizes leaves a waiting job its promise") {
  TestCluster cluster = at_noon({});
  cluster.submit(on_nodes(4, 1h));
  const JobId job = cluster.submit(spec_of({.tasks = 8}));
  Settings smaller = cluster.core->settings;
  smaller.queues.front().max_nodes = 2;
  smaller.queues.front().max_memory = 4;
  REQUIRE(on_reconfigure(*cluster.core, smaller, cluster.now));
  cluster.commit();
  CHECK(cluster.job(job).withdrawn_promises.empty());
}

TEST_CASE("a job that fills its queue's hours starts although the timer is late") {
  TestCluster cluster =
      at_noon({.planner = {.policy = Policy::Easy},
               .queues = {{.name = "main", .hours = parse_week_hours("20:00-06:00").value()}}});
  const JobId job = cluster.submit(on_nodes(1, 10h));
  cluster.now += 8h + 5ms;
  cluster.commit();
  CHECK(cluster.state(job) == JobState::Running);
}

TEST_CASE("a queue that is gone after a restart takes no controller down") {
  TestCluster cluster = at_noon({.queues = {{.name = "main", .urgent = true}, {.name = "old"}}}, 1);
  JobSpec saving = on_nodes(1, 1h, "old");
  saving.checkpoint = Checkpoint{10, 1min};
  const JobId running = cluster.submit(saving);
  const JobId waiting = cluster.submit(saving);
  cluster.core->settings.queues.pop_back();
  cluster.restart();
  cluster.connect(1, {cluster.job(running).run()});
  CHECK(cluster.try_submit(on_nodes(1, 1min)));
  CHECK_REFUSED(cluster.update(waiting, [](JobSpec& spec) { spec.comment = "x"; }),
                "there is no queue 'old'");
}

TEST_CASE(
    "one who has lost a queue can neither requeue nor enlarge the jobs that they have in it") {
  TestCluster cluster = at_noon({}, 1);
  const JobId running = cluster.submit(on_nodes(1, 1h));
  const JobId waiting = cluster.submit(on_nodes(1, 1h));
  Settings closed = cluster.core->settings;
  closed.queues.front().who = {"user2"};
  REQUIRE(on_reconfigure(*cluster.core, closed, cluster.now));
  CHECK(cluster.control(Action::Requeue, running).starts_with("who of the queue main"));
  CHECK_REFUSED(cluster.update(waiting, [](JobSpec& spec) { spec.limit = 9h; }),
                "who of the queue main");
  CHECK(cluster.update(waiting, [](JobSpec& spec) { spec.comment = "mine"; }));
}

TEST_CASE("a limit that a reload adds counts the jobs that run already") {
  TestCluster cluster = at_noon({});
  cluster.submit();
  Settings limited = cluster.core->settings;
  limited.queues.front().max_running_per_user = 1;
  REQUIRE(on_reconfigure(*cluster.core, limited, cluster.now));
  cluster.submit();
  CHECK(cluster.view("2").reason == WaitReason::UserLimit);
  CHECK(cluster.state(submit_as(cluster, 2, spec_of())) == JobState::Running);
}

TEST_CASE("a limit that a reload adds breaks no promise, then or at a later repair") {
  TestCluster cluster = at_noon({});
  const JobId wide = cluster.submit(on_nodes(4, 1h));
  const std::array promised{cluster.submit(on_nodes(1, 1h)), cluster.submit(on_nodes(1, 1h))};
  Settings limited = cluster.core->settings;
  limited.queues.front().max_running = 1;
  REQUIRE(on_reconfigure(*cluster.core, limited, cluster.now));
  const JobId later = cluster.submit(spec_of({.named_nodes = {"n4"}}));
  cluster.restart();
  for (std::size_t node = 1; node <= 4; ++node) cluster.connect(node, {cluster.job(wide).run()});
  cluster.pass(1h);
  cluster.end(wide);
  cluster.pass(20min);
  for (const JobId id : promised) {
    CHECK(cluster.state(id) == JobState::Running);
    CHECK(cluster.job(id).withdrawn_promises.empty());
  }
  CHECK(cluster.state(later) == JobState::Pending);
}

TEST_CASE("under `priority` the highest goes first, age catches up, and each has a forecast") {
  TestCluster cluster = at_noon(
      {.planner = {.policy = Policy::Priority}, .priority = {.users = {{"user2", 10}}, .age = 60}},
      1);
  const JobId first = cluster.submit(on_nodes(1, 1h));
  const JobId old = cluster.submit(on_nodes(1, 1h));
  cluster.pass(11min);
  const JobId recent = cluster.submit(on_nodes(1, 1h));
  const JobId favoured = submit_as(cluster, 2, on_nodes(1, 1h));
  const auto expected = [&cluster](JobId id) {
    return cluster.view(std::to_string(number(id))).expected;
  };
  CHECK(expected(old) < expected(favoured));
  CHECK(expected(favoured) < expected(recent));
  CHECK_FALSE(cluster.job(old).promised);
  CHECK(cluster.view("2").priority.at(0).points == 11);
  cluster.end(first);
  cluster.end(old);
  CHECK(cluster.state(favoured) == JobState::Running);
}

TEST_CASE("under `priority` a job is backfilled only where it delays none of those ahead") {
  TestCluster cluster = at_noon({.planner = {.policy = Policy::Priority}}, 3);
  cluster.submit(on_nodes(2, 1h));
  cluster.submit(on_nodes(2, 1h));
  cluster.submit(on_nodes(3, 1h));
  CHECK(cluster.state(cluster.submit(on_nodes(1, 3h))) == JobState::Pending);
  CHECK(cluster.state(cluster.submit(on_nodes(1, 90min))) == JobState::Running);
}

TEST_CASE("fair share puts the user who has used less first, also after a restart") {
  TestCluster cluster =
      at_noon({.planner = {.policy = Policy::Priority}, .priority = {.fair_share = 100}}, 1);
  const JobId used = cluster.submit(on_nodes(1, 2h));
  cluster.pass(1h);
  cluster.end(used);
  cluster.restart();
  cluster.connect(1);
  const JobId blocker = submit_as(cluster, 3, on_nodes(1, 1h));
  cluster.submit(on_nodes(1, 1h));
  const JobId newcomer = submit_as(cluster, 2, on_nodes(1, 1h));
  CHECK(cluster.view("4").priority.at(0).points == 100);
  CHECK(cluster.view("3").priority.at(0).points <= 50);
  cluster.end(blocker);
  CHECK(cluster.state(newcomer) == JobState::Running);
}

}  // namespace rota::core
