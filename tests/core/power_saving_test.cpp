#include <doctest/doctest.h>

#include "core/errands.h"
#include "core/marks.h"
#include "core/node_views.h"
#include "core/reconfigure.h"
#include "core/test_head.h"

namespace rota::core {
namespace {

using States = std::vector<NodeState>;
constexpr NodeState kIdle = NodeState::Idle;
constexpr NodeState kAsleep = NodeState::Asleep;
constexpr NodeState kWaking = NodeState::Waking;

// Nodes sleep after a minute, may take five to boot, and take two.
struct Saving {
  explicit Saving(std::size_t nodes, Settings settings = {}, std::int32_t stay_on = 0)
      : cluster(std::vector<Resources>(nodes, {2, 0, 8}),
                saving_power(std::move(settings), 1min, 5min, stay_on)),
        head(cluster) {}

  JobId submit(std::uint32_t nodes, std::optional<Duration> begin = {}) {
    JobSpec spec = spec_of({.min_nodes = nodes, .max_nodes = nodes, .sharing = Sharing::Exclusive});
    if (begin) spec.begin = cluster.now + *begin;
    return cluster.submit(spec);
  }
  States states() const {
    States all;
    for (const NodeView& node : list_nodes(*cluster.core)) all.push_back(node.state);
    return all;
  }

  TestCluster cluster;
  TestHead head;
};

}  // namespace

TEST_CASE(
    "a job that meets sleeping nodes is promised their boot, and wakes no more than it needs") {
  Saving site{3};
  site.head.pass(59s);
  CHECK(site.states() == States{kIdle, kIdle, kIdle});
  site.head.pass(20min);
  CHECK(site.states() == States{kAsleep, kAsleep, kAsleep});
  const JobId job = site.submit(2);
  CHECK(site.cluster.job(job).promised > site.cluster.now + 5min);
  CHECK(site.cluster.view("1").explanation ==
        "for 2 whole nodes, after the boot of nodes that were switched off to save power");
  site.head.attend();
  CHECK(site.states() == States{kWaking, kWaking, kAsleep});
  site.head.pass(2min);
  CHECK(site.cluster.state(job) == JobState::Running);
  CHECK(site.cluster.job(job).withdrawn_promises.empty());
  CHECK(site.cluster.take<NotifyAdmins>().empty());
  CHECK(site.cluster.reservations.empty());
}

TEST_CASE("nodes sleep until just before a job's begin time, or a reservation") {
  Saving site{2};
  const JobId job = site.submit(1, 30min);
  REQUIRE(site.cluster.reserve({.begin = kDawn + 30min, .length = 1h}));
  site.head.pass(22min);
  CHECK(site.states() == States{kAsleep, kAsleep});
  site.head.pass(7min);
  CHECK(site.states() == States{kIdle, kIdle});
  site.head.pass(5min);
  CHECK(site.cluster.job(job).start == kDawn + 30min);
  CHECK(site.head.errands.size() == 4);
}

TEST_CASE("jobs with no place in the plan wake nodes too, but not from behind a blocked line") {
  for (const Policy policy : {Policy::Fifo, Policy::Easy}) {
    CAPTURE(policy_name(policy));
    Saving site{2, {.planner = {.policy = policy}}};
    site.submit(1);
    site.submit(2);
    site.head.pass(2min);
    CHECK(site.states().at(1) == kAsleep);
    const JobId small = site.cluster.submit(spec_of({}, 1min));
    site.head.pass(3min);
    CHECK((site.cluster.state(small) == JobState::Running) == (policy == Policy::Easy));
    CHECK((site.states().at(1) == kAsleep) == (policy == Policy::Fifo));
  }
}

TEST_CASE("so many nodes stay on as the configuration says, and it may change") {
  Saving site{3, {}, 1};
  site.head.pass(2min);
  CHECK(site.states() == States{kIdle, kAsleep, kAsleep});
  REQUIRE(on_reconfigure(*site.cluster.core, saving_power({}, 1min, 5min, 2), site.cluster.now));
  site.head.pass(10min);
  CHECK(site.states() == States{kIdle, kIdle, kAsleep});
  REQUIRE(on_reconfigure(*site.cluster.core, {}, site.cluster.now));
  site.head.pass(10min);
  CHECK(site.states() == States{kIdle, kIdle, kIdle});
}

TEST_CASE("a node that is slow to power on is down, and the promise that moves says so") {
  Saving site{1};
  site.head.boot_time = [](const Errand&) { return 10min; };
  site.head.pass(2min);
  const JobId job = site.submit(1);
  site.head.pass(7min);
  CHECK(site.states() == States{NodeState::Down});
  CHECK(site.cluster.job(job).withdrawn_promises.at(0).cause == PromiseCause::SlowToPowerOn);
  site.head.pass(3min);
  CHECK(site.cluster.state(job) == JobState::Running);
}

TEST_CASE("a node whose wake nobody heard is switched on when the head's daemon is back") {
  Saving site{1};
  site.head.pass(2min);
  const JobId job = site.submit(1);
  site.cluster.pass(1h);
  CHECK(list_nodes(*site.cluster.core).at(0).reason == "it could not be switched on in time");
  site.cluster.restart();
  site.head.pass(2min);
  CHECK(site.cluster.state(job) == JobState::Running);
}

TEST_CASE("a node that could not be switched on is left off while it is drained") {
  Saving site{1};
  site.head.pass(2min);
  site.submit(1);
  site.cluster.pass(1h);
  REQUIRE(on_drain(*site.cluster.core, user(0, true), "n1", "supply", site.cluster.now));
  site.head.pass(1min);
  CHECK(site.head.errands.size() == 1);
}

TEST_CASE("a node that is back gets no job while the head may still cut its power") {
  Saving site{1};
  const auto ask = [&site](std::vector<ErrandOutcome> outcomes) {
    ErrandList list = on_errands(*site.cluster.core, user(0, true), {{"n1"}, std::move(outcomes)},
                                 site.cluster.now)
                          .value();
    site.cluster.commit();
    return list.errands;
  };
  site.cluster.pass(1min);
  REQUIRE(ask({}).at(0).chore == Chore::SwitchOff);
  const JobId job = site.submit(1);
  REQUIRE(ask({}).at(0).chore == Chore::Restart);
  site.cluster.connect(1, {}, {}, "second");
  CHECK(site.cluster.state(job) == JobState::Pending);
  const Errand again = ask({}).at(0);
  CHECK(again.chore == Chore::SwitchOn);
  CHECK(ask({{.errand = again}}).empty());
  CHECK(site.cluster.state(job) == JobState::Running);
}

TEST_CASE("sleepers outlast the controller, and its outage is named if it makes a wake late") {
  Saving site{2};
  site.head.pass(2min);
  const JobId job = site.submit(1, 20min);
  site.cluster.restart(19min);
  site.head.pass(1min);
  CHECK(site.states() == States{kWaking, kAsleep});
  site.head.pass(2min);
  CHECK(site.cluster.state(job) == JobState::Running);
  REQUIRE(site.cluster.job(job).withdrawn_promises.size() == 1);
  CHECK(site.cluster.job(job).withdrawn_promises[0].cause == PromiseCause::ControllerOutage);
}

TEST_CASE("a node that cannot be switched off takes work again") {
  Saving site{1};
  site.head.failing = {{"n1", Chore::SwitchOff}};
  site.head.pass(90s);
  CHECK(site.head.errands.size() == 1);
  CHECK(site.cluster.state(site.submit(1)) == JobState::Running);
}

TEST_CASE("a reimage wakes sleeping nodes as their turns come") {
  Saving site{2};
  site.head.pass(2min);
  REQUIRE(site.head.reimage({"n1", "n2"}));
  site.head.pass(20min);
  CHECK(site.head.turns() == std::vector{TurnState::Done, TurnState::Done});
  CHECK(site.states() == States{kAsleep, kAsleep});
}

}  // namespace rota::core
