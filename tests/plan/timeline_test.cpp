#include "plan/timeline.h"

#include <doctest/doctest.h>

#include <array>
#include <random>

namespace rota::plan {
namespace {

constexpr int kHorizon = 64;

Time at(int tick) { return Time{Duration{tick}}; }

int earliest_by_trial(const std::array<int, kHorizon>& used, int from, int length, int most) {
  for (int start = from;; ++start) {
    bool fits = true;
    for (int t = start; t < std::min(start + length, kHorizon); ++t) fits &= used.at(t) <= most;
    if (fits) return start;
  }
}

}  // namespace

TEST_CASE("a timeline agrees with an array of ticks, and is empty again when all is taken out") {
  for (unsigned seed = 1; seed <= 200; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    const auto below = [&random](int bound) { return static_cast<int>(random() % bound); };
    Timeline<int> timeline;
    std::array<int, kHorizon> used{};
    std::vector<std::pair<Interval, int>> added;
    for (int round = 0; round < 20; ++round) {
      const int begin = below(kHorizon - 16);
      const int end = begin + 1 + below(16);
      const int amount = 1 + below(2);
      added.emplace_back(Interval{at(begin), at(end)}, amount);
      timeline.add(added.back().first, amount);
      for (int t = begin; t < end; ++t) used.at(t) += amount;

      const int from = below(kHorizon);
      const int length = 1 + below(12);
      const int most = below(4);
      REQUIRE(timeline.at(at(from)) == used.at(from));
      REQUIRE(timeline.earliest({at(from), kNever}, Duration{length}, [=](int value) {
        return value <= most;
      }) == at(earliest_by_trial(used, from, length, most)));
    }
    std::ranges::shuffle(added, random);
    for (const auto& [interval, amount] : added) timeline.add(interval, -amount);
    REQUIRE(timeline.unused());
  }
}

}  // namespace rota::plan
