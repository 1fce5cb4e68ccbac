#include "core/test_head.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <utility>

#include "core/errands.h"
#include "core/nodes.h"
#include "core/rollout.h"
#include "model/saving_settings.h"

namespace rota::core {

Settings saving_power(Settings settings, Duration idle_time, Duration boot_time,
                      std::int32_t stay_on) {
  settings.power_saving = std::make_shared<const SavingSettings>(
      SavingSettings{.idle_time = idle_time, .boot_time = boot_time, .stay_on = stay_on});
  return settings;
}

void TestHead::attend() {
  for (const auto& [node, until] : std::map{away_}) {
    if (until > cluster_.now) continue;
    away_.erase(node);
    ++boots_[node];
    cluster_.connect(node, {}, {}, incarnation(node));
  }
  if (cluster_.core->recovering_until) return;
  ErrandsRequest request;
  for (const NodeStatus& node : cluster_.core->nodes)
    request.switchable.push_back(node.record.name);
  const auto failed = [](const ErrandOutcome& outcome) { return outcome.failed; };
  while (true) {
    const ErrandList list =
        on_errands(*cluster_.core, user(0, true), request, cluster_.now).value();
    cluster_.commit();
    // After a success the plan may have begun the next turn. What fails may fail for ever.
    const std::vector<ErrandOutcome> told = std::exchange(request.outcomes, {});
    if (told.empty() ? list.errands.empty() : std::ranges::all_of(told, failed)) return;
    for (const Errand& errand : list.errands) request.outcomes.push_back(run(errand));
  }
}

ErrandOutcome TestHead::run(const Errand& errand) {
  errands.push_back(errand);
  if (failing.contains({errand.node, errand.chore})) return {errand, true, "no luck"};
  if (errand.chore == Chore::CheckImage) return {errand, false, "new@1"};
  const NodeId id = find_node(*cluster_.core, errand.node).value();
  const std::size_t node = number(id) + 1;
  INFO(errand.node);
  REQUIRE(cluster_.core->node(id).jobs.empty());
  if (is_on(node)) cluster_.disconnect(node);
  away_[node] = errand.chore == Chore::SwitchOff ? kNever : cluster_.now + boot_time(errand);
  if (errand.chore == Chore::SwitchOff) on_node_off(*cluster_.core, id, cluster_.now);
  return {errand};
}

void TestHead::pass(Duration time) {
  attend();
  for (const Time goal = cluster_.now + time; cluster_.now < goal;) {
    cluster_.pass(std::min<Duration>(1s, goal - cluster_.now));
    attend();
  }
}

Time TestHead::next_boot() const {
  Time next = kNever;
  for (const auto& [node, until] : away_) next = std::min(next, until);
  return next;
}

std::string TestHead::incarnation(std::size_t node) const {
  return boots_.contains(node) ? compose("boot {}", boots_.at(node)) : "first";
}

Result<void> TestHead::reimage(std::vector<std::string> nodes, std::uint32_t at_once,
                               Duration time) {
  const ReimageOrder order{{.image = "new", .at_once = at_once, .time = time}, std::move(nodes)};
  Result<void> begun = on_reimage(*cluster_.core, user(0, true), order, cluster_.now);
  cluster_.commit();
  attend();
  return begun;
}

std::vector<TurnState> TestHead::turns() const {
  std::vector<TurnState> states;
  for (const TurnView& turn : view_of_rollout(*cluster_.core).turns) states.push_back(turn.state);
  return states;
}

}  // namespace rota::core
