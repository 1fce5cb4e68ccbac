// The head's daemon and the machines that it switches, for a TestCluster.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/test_cluster.h"
#include "model/rollout.h"

namespace rota::core {

Settings saving_power(Settings settings, Duration idle_time, Duration boot_time,
                      std::int32_t stay_on = 0);

class TestHead {
 public:
  explicit TestHead(TestCluster& cluster) : cluster_(cluster) {}

  // Lets machines whose time has come connect, and runs errands until there are none.
  void attend();
  // Attends every second.
  void pass(Duration time);
  Time next_boot() const;
  bool is_on(std::size_t node) const { return !away_.contains(node); }
  std::string incarnation(std::size_t node) const;

  Result<void> reimage(std::vector<std::string> nodes, std::uint32_t at_once = 1,
                       Duration time = 10min);
  std::vector<TurnState> turns() const;

  std::function<Duration(const Errand&)> boot_time = [](const Errand&) { return 2min; };
  std::set<std::pair<std::string, Chore>> failing;
  std::vector<Errand> errands;  // All that it has run.

 private:
  ErrandOutcome run(const Errand& errand);

  TestCluster& cluster_;
  std::map<std::size_t, Time> away_;  // Until when. kNever if it is off.
  std::map<std::size_t, int> boots_;
};

}  // namespace rota::core
