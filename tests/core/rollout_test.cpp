#include "core/rollout.h"

#include <doctest/doctest.h>

#include "core/errands.h"
#include "core/marks.h"
#include "core/node_views.h"
#include "core/nodes.h"
#include "core/run_clocks.h"
#include "core/test_head.h"
#include "refusal.h"

namespace rota::core {
namespace {

using enum TurnState;
using Turns = std::vector<TurnState>;

struct Rolling {
  explicit Rolling(std::size_t nodes, Settings settings = {})
      : cluster(std::vector<Resources>(nodes, {2, 0, 8}), std::move(settings)), head(cluster) {}

  JobId submit(std::uint32_t nodes, Duration limit) {
    return cluster.submit(
        spec_of({.min_nodes = nodes, .max_nodes = nodes, .sharing = Sharing::Exclusive}, limit));
  }
  NodeView node(std::size_t number) const { return list_nodes(*cluster.core).at(number - 1); }
  std::string note(std::size_t number) const {
    return view_of_rollout(*cluster.core).turns.at(number - 1).note;
  }

  TestCluster cluster;
  TestHead head;
};

}  // namespace

TEST_CASE("a reimage takes each node as its jobs end, in whatever order, and so many at once") {
  for (const Policy policy : {Policy::Promise, Policy::Fifo, Policy::Easy}) {
    CAPTURE(policy_name(policy));
    Rolling site{3, {.planner = {.policy = policy}}};
    const JobId first = site.submit(1, 1h);
    const JobId second = site.submit(1, 5h);
    REQUIRE(site.head.reimage({"n1", "n2", "n3"}));
    CHECK(site.head.turns() == Turns{Waiting, Waiting, UnderWay});
    CHECK(site.node(3).state == NodeState::Reimaging);
    CHECK(site.node(3).reason == "being reimaged with new");
    site.cluster.end(second);
    site.head.pass(1min);
    CHECK(site.head.turns() == Turns{Waiting, Waiting, UnderWay});
    site.head.pass(1min);
    CHECK(site.head.turns() == Turns{Waiting, UnderWay, Done});
    CHECK(site.cluster.state(site.submit(1, 1min)) == JobState::Running);
    site.cluster.end(first);
    site.head.pass(4min);
    CHECK(site.head.turns() == Turns{Done, Done, Done});
    CHECK(site.cluster.take<NotifyAdmins>().empty());
  }
}

TEST_CASE("a reimage leaves an idle node alone that a promise needs") {
  Rolling site{2};
  const JobId running = site.submit(1, 5min);
  const JobId wide = site.submit(2, 1h);
  const std::optional<Time> promise = site.cluster.job(wide).promised;
  REQUIRE(site.head.reimage({"n1", "n2"}, 2));
  site.head.pass(5min);
  CHECK(site.head.errands.empty());
  CHECK(site.node(2).reason == "to be reimaged");
  site.cluster.end(running);
  CHECK(site.cluster.state(wide) == JobState::Running);
  CHECK(site.cluster.job(wide).promised == promise);
  site.submit(2, 1h);
  CHECK(site.cluster.view("3").explanation == "for 2 whole nodes, after the reimage of n[1-2]");
  site.cluster.end(wide);
  site.head.pass(2min);
  CHECK(site.head.turns() == Turns{Done, Done});
  CHECK(site.cluster.state(JobId{3}) == JobState::Running);
}

TEST_CASE("a node that does not return is down, stops the rollout, and is named as the cause") {
  Rolling site{2};
  site.head.boot_time = [](const Errand&) { return 1h; };
  site.submit(1, 5h);
  REQUIRE(site.head.reimage({"n1", "n2"}));
  const JobId waiting = site.submit(1, 1min);
  site.head.pass(10min - 1s);
  CHECK(site.node(2).state == NodeState::Reimaging);
  site.head.pass(1s);
  CHECK(site.node(2).state == NodeState::Down);
  CHECK(site.head.turns() == Turns{Skipped, Failed});
  CHECK(site.note(1) == "the rollout stopped at n2");
  CHECK(site.cluster.job(waiting).withdrawn_promises.at(0).cause == PromiseCause::SlowToPowerOn);
  CHECK(site.cluster.take<NotifyAdmins>().at(0).reason.find("not back within 10m") !=
        std::string::npos);
}

TEST_CASE("a node that cannot be rebooted, or boots the wrong image, goes on working") {
  for (const Chore chore : {Chore::Reimage, Chore::CheckImage}) {
    Rolling site{2};
    site.head.failing = {{"n1", chore}};
    REQUIRE(site.head.reimage({"n1", "n2"}));
    site.head.pass(3min);
    CHECK(site.head.turns() == Turns{Failed, Skipped});
    CHECK(site.note(1) == "no luck");
    CHECK(site.cluster.state(site.submit(2, 1h)) == JobState::Running);
  }
}

TEST_CASE("nodes that are drained or under maintenance are reimaged too, and stay so") {
  Rolling site{2};
  REQUIRE(on_drain(*site.cluster.core, user(0, true), "n1", "fan", site.cluster.now));
  REQUIRE(site.cluster.reserve({.length = 24h, .named_nodes = {"n2"}, .maintenance = true}));
  REQUIRE(site.head.reimage({"n1", "n2"}));
  CHECK(site.head.turns() == Turns{UnderWay, Waiting});
  site.head.pass(4min);
  CHECK(site.head.turns() == Turns{Done, Done});
  CHECK(site.node(1).state == NodeState::Drained);
}

TEST_CASE("a rollout of more nodes than are planned at once gets through them all") {
  Rolling site{40};
  std::vector<std::string> names;
  for (const NodeView& node : list_nodes(*site.cluster.core)) names.push_back(node.name);
  REQUIRE(site.head.reimage(names, 25));
  site.head.pass(2s);
  CHECK(std::ranges::count(site.head.turns(), UnderWay) == 25);
  site.head.pass(5min);
  CHECK(site.head.turns() == Turns(40, Done));
}

TEST_CASE("a rollout outlasts an outage of the controller and a step of its clock") {
  Rolling site{2};
  REQUIRE(site.head.reimage({"n1", "n2"}));
  site.cluster.restart(1h);
  site.cluster.connect(2);
  site.head.attend();
  CHECK(site.head.turns() == Turns{Done, UnderWay});
  on_lapse(*site.cluster.core, 1h);
  site.cluster.now += 1h;
  site.cluster.commit();
  site.head.attend();
  CHECK(site.head.turns() == Turns{Done, Done});
  CHECK(site.head.errands.size() == 4);
}

TEST_CASE("a turn keeps its place before later jobs when the controller restarts") {
  Rolling site{1};
  const JobId running = site.submit(1, 1h);
  REQUIRE(site.head.reimage({"n1"}));
  const JobId later = site.submit(1, 5h);
  const std::optional<Time> place = planned_turn(*site.cluster.core, NodeId{0});
  REQUIRE(place < site.cluster.job(later).promised);
  site.cluster.restart(1min);
  site.cluster.connect(1, {site.cluster.job(running).run()});
  site.head.attend();
  CHECK(planned_turn(*site.cluster.core, NodeId{0}) == place);
  site.cluster.end(running);
  site.head.pass(2min);
  CHECK(site.head.turns() == Turns{Done});
  CHECK(site.cluster.state(later) == JobState::Running);
}

TEST_CASE("a node whose boot the controller missed gets its time anew, but only once") {
  for (const Duration boot : {15min, 60min}) {
    Rolling site{1};
    site.head.boot_time = [boot](const Errand&) { return boot; };
    REQUIRE(site.head.reimage({"n1"}));
    const JobId waiting = site.submit(1, 1h);
    site.cluster.restart(9min);
    site.head.pass(2min);
    CHECK(site.head.turns() == Turns{UnderWay});
    site.head.pass(9min);
    CHECK(site.head.turns() == Turns{boot == 15min ? Done : Failed});
    CHECK(site.cluster.job(waiting).withdrawn_promises.at(0).cause ==
          PromiseCause::ControllerOutage);
  }
}

TEST_CASE("a turn that the head's daemon did not hear of is put off, and jobs have the node") {
  Rolling site{1};
  const JobId running = site.submit(1, 1h);
  REQUIRE(site.head.reimage({"n1"}));
  const JobId waiting = site.submit(1, 1h);
  site.cluster.end(running);
  CHECK(site.head.turns() == Turns{UnderWay});
  site.cluster.pass(1min);
  CHECK(site.head.turns() == Turns{Waiting});
  REQUIRE(site.cluster.state(waiting) == JobState::Running);
  site.cluster.end(waiting);
  site.head.pass(2min);
  CHECK(site.head.turns() == Turns{Done});
}

TEST_CASE("a turn gives way to a job that a drain has displaced") {
  Rolling site{2};
  site.submit(1, 1h);
  site.submit(1, 1h);
  REQUIRE(site.head.reimage({"n1"}, 1, 2h));
  const JobId waiting = site.submit(1, 1h);
  REQUIRE(on_drain(*site.cluster.core, user(0, true), "n2", "fan", site.cluster.now));
  site.cluster.commit();
  CHECK(site.cluster.job(waiting).withdrawn_promises.empty());
  CHECK(planned_turn(*site.cluster.core, NodeId{0}) > site.cluster.job(waiting).promised);
}

TEST_CASE("a cancelled rollout lets a rebooting node finish, and a removed node drops out") {
  Rolling site{3};
  REQUIRE(site.head.reimage({"n1", "n2", "n3"}));
  CHECK_REFUSED(site.head.reimage({"n1"}), "a reimage is under way");
  on_node_removed(*site.cluster.core, NodeId{2}, EndCause::Lost, site.cluster.now);
  CHECK_REFUSED(on_cancel_rollout(*site.cluster.core, user(1), site.cluster.now), "admin");
  REQUIRE(on_cancel_rollout(*site.cluster.core, user(0, true), site.cluster.now));
  CHECK_REFUSED(site.head.reimage({"n2"}), "the last reimage still has n1");
  site.head.pass(5min);
  CHECK(site.head.turns() == Turns{Done, Skipped});
  CHECK_REFUSED(site.head.reimage({"n3"}), "has not joined");
  CHECK_REFUSED(site.head.reimage({"n1"}, 0), "--at-once");
  CHECK_REFUSED(site.head.reimage({"n1"}, 1, 1s), "--time");
  CHECK_REFUSED(on_errands(*site.cluster.core, user(1), {}, site.cluster.now), "admin");
}

}  // namespace rota::core
