// World: the simulation's true time, its dice, and its verdict.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <random>
#include <string>

#include "model/time.h"
#include "sim/faults/faults.h"

namespace rota::sim {

class World {
 public:
  World(std::uint32_t seed, PlantedFault fault) : planted(fault), random_(seed) {}

  Time now() const { return now_; }
  // Tasks for one instant run in the order in which they were given.
  void at(Time time, std::function<void()> task) {
    agenda_.emplace(std::max(time, now_), std::move(task));
  }
  void after(Duration delay, std::function<void()> task) { at(now_ + delay, std::move(task)); }

  // Until `end`, or until nothing is left to do, or something has gone wrong.
  void run_until(Time end) {
    while (!violation && !agenda_.empty() && agenda_.begin()->first <= end) {
      const auto next = agenda_.extract(agenda_.begin());
      now_ = next.key();
      next.mapped()();
    }
  }

  // The standard distributions differ between libraries, and a seed must replay anywhere.
  std::uint32_t roll(std::uint32_t least, std::uint32_t most) {
    return least + static_cast<std::uint32_t>(random_() % (most - least + 1));
  }
  bool one_in(std::uint32_t odds) { return roll(1, odds) == 1; }
  Duration up_to(Duration most) {
    return Duration{roll(0, static_cast<std::uint32_t>(most.count()))};
  }

  void violate(const std::string& what) {
    if (!violation) violation = compose("at {} ms: {}", (now_ - kBeginning).count(), what);
  }

  static constexpr Time kBeginning{std::chrono::days{20'000}};
  const PlantedFault planted;
  bool stormy = true;  // Faults happen.
  FaultTally tally;
  std::optional<std::string> violation;

 private:
  Time now_ = kBeginning;
  std::mt19937 random_;
  std::multimap<Time, std::function<void()>> agenda_;
};

}  // namespace rota::sim
