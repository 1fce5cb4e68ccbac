// Reimages and power saving while machines, their BMCs, the head's daemon and the controller fail.
#include <doctest/doctest.h>

#include <algorithm>

#include "core/dice.h"
#include "core/marks.h"
#include "core/node_views.h"
#include "core/rollout.h"
#include "core/test_head.h"
#include "seeds.h"

namespace rota::core {
namespace {

constexpr std::uint32_t kStormNodes = 4;

Settings stormy_settings(Dice& dice) {
  const auto policy = dice.pick<Policy>({Policy::Promise, Policy::Promise, Policy::Easy});
  return saving_power({.planner = {.policy = policy}}, 10s, 40s, dice.pick<std::int32_t>({0, 1}));
}

class Storm {
 public:
  explicit Storm(std::uint32_t seed)
      : dice_(seed),
        cluster_(std::vector<Resources>(kStormNodes, {2, 0, 8}), stormy_settings(dice_)) {
    head_.boot_time = [this](const Errand&) { return dice_.seconds(dice_.one_in(4) ? 120 : 20); };
  }

  void run() {
    for (int event = 0; event < 60; ++event) {
      act();
      pass(dice_.seconds(30), !dice_.one_in(5));
    }
    head_.failing.clear();
    head_.boot_time = [](const Errand&) { return 10s; };
    for (std::uint32_t node = 1; node <= kStormNodes; ++node) resume(compose("n{}", node));
    pass_until([this] { return !is_rolling(); });
    // One that slept when it could not be rebooted is the admin's to mend. No other may be left
    // off.
    if (!to_mend_.empty()) REQUIRE(head_.reimage({to_mend_.begin(), to_mend_.end()}));
    submit(kStormNodes);
    pass_until([this] { return !is_rolling() && cluster_.core->jobs.ids().empty(); });
    REQUIRE(cluster_.bookings.empty());
    for (const auto& [id, job] : cluster_.jobs) REQUIRE(job.state == JobState::Completed);
  }

 private:
  std::string any_node() { return compose("n{}", dice_.roll(1, kStormNodes)); }
  std::int64_t turns_in(TurnState state) const { return std::ranges::count(head_.turns(), state); }
  bool is_rolling() const {
    return turns_in(TurnState::Waiting) + turns_in(TurnState::UnderWay) > 0;
  }

  std::string story_of_nodes() const {
    std::string text;
    for (const NodeView& node : list_nodes(*cluster_.core))
      text += compose("{} {}: {}; ", node.name, node_state_name(node.state), node.reason);
    return text;
  }

  void act() {
    const policy::Caller admin = user(0, true);
    switch (dice_.roll(1, 10)) {
      case 1: REQUIRE(on_drain(*cluster_.core, admin, any_node(), "fan", cluster_.now)); break;
      case 2: resume(any_node()); break;
      case 3: break_machine(any_node()); break;
      case 4: restart(); break;
      case 5:
        (void)head_.reimage({any_node(), any_node(), any_node()}, dice_.roll(1, 2), 1min);
        break;
      case 6:
      case 7: submit(dice_.roll(1, kStormNodes)); break;
      default: break;
    }
    cluster_.commit();
  }

  void break_machine(const std::string& node) {
    const auto chore = dice_.pick<Chore>(
        {Chore::SwitchOff, Chore::SwitchOn, Chore::Restart, Chore::Reimage, Chore::CheckImage});
    head_.failing = {{node, chore}};
    if (chore == Chore::Reimage) to_mend_.insert(node);
  }

  void resume(const std::string& node) const {
    (void)on_resume(*cluster_.core, user(0, true), node, cluster_.now);
  }

  void submit(std::uint32_t nodes) {
    const Sharing sharing = dice_.one_in(2) ? Sharing::Exclusive : Shape{}.sharing;
    cluster_.submit(spec_of({.min_nodes = nodes, .max_nodes = nodes, .sharing = sharing}, 5min));
  }

  void restart() {
    const std::vector<TurnState> turns = head_.turns();
    cluster_.restart(dice_.seconds(60));
    REQUIRE(head_.turns() == turns);
    for (std::size_t node = 1; node <= kStormNodes; ++node) {
      if (!head_.is_on(node)) continue;
      std::vector<RunKey> running;
      for (const JobId id : cluster_.core->nodes.at(node - 1).jobs)
        running.push_back(cluster_.job(id).run());
      cluster_.connect(node, running, {}, head_.incarnation(node));
    }
  }

  void pass(Duration time, bool attended) {
    for (const Time goal = cluster_.now + time; cluster_.now < goal;) {
      cluster_.pass(2s);
      if (attended) head_.attend();
      check();
      for (const JobId id : cluster_.in_state(JobState::Running)) {
        if (dice_.one_in(15) || cluster_.now > *cluster_.job(id).start + 3min) cluster_.end(id);
      }
    }
  }

  void pass_until(const std::function<bool()>& over) {
    for (int round = 0; round < 500 && !over(); ++round) pass(20s, true);
    INFO(story_of_nodes());
    REQUIRE(over());
  }

  void check() const {
    REQUIRE(turns_in(TurnState::UnderWay) <= view_of_rollout(*cluster_.core).terms.at_once);
    for (const NodeStatus& node : cluster_.core->nodes) {
      if (node.jobs.empty()) continue;
      REQUIRE((!node.record.absence && head_.is_on(number(node.record.id) + 1)));
    }
    for (const JobId id : cluster_.core->jobs.ids()) {
      const Job& job = cluster_.job(id);
      if (job.promised) REQUIRE(job.start.value_or(cluster_.now) <= *job.promised);
    }
  }

  Dice dice_;
  TestCluster cluster_;
  TestHead head_{cluster_};
  std::set<std::string> to_mend_;
};

}  // namespace

TEST_CASE("whatever fails while nodes are away, no job meets one, and all come back to work") {
  seeds("1-100").for_each([](std::uint32_t seed) {
    CAPTURE(seed);
    Storm{seed}.run();
  });
}

}  // namespace rota::core
