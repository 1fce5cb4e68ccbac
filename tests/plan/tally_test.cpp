#include "plan/tally.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

namespace rota::plan {
namespace {

Time tick(int count) { return Time{Duration{count}}; }

// A tally beside a plain array of what it should count at each tick.
class CheckedTally {
 public:
  explicit CheckedTally(int horizon) : counts_(static_cast<std::size_t>(2 * horizon)) {}

  void add(int begin, int end, int amount) {
    tally.add({tick(begin), tick(end)}, amount);
    std::for_each(counts_.begin() + begin, counts_.begin() + end, [=](int& n) { n += amount; });
  }

  int at(int time) const { return time < std::ssize(counts_) ? counts_.begin()[time] : 0; }

  void check(int begin, int end, int most) const {
    int peak = 0;
    std::optional<int> first;
    std::optional<int> last;
    for (int time = begin; time < end; ++time) {
      peak = std::max(peak, at(time));
      if (at(time) > most) first = first.value_or(*(last = time));
    }
    const Interval interval{tick(begin), tick(end)};
    REQUIRE(tally.at(tick(begin)) == at(begin));
    REQUIRE(tally.peak(interval, peak + 1) == peak);
    REQUIRE(tally.first_above(interval, most) == step_around(first));
    REQUIRE(tally.last_above(interval, most) == step_around(last));
    REQUIRE(tally.earliest({tick(begin), kNever}, Duration{end - begin}, most) ==
            tick(earliest(begin, end - begin, most)));
  }

  Tally tally;

 private:
  std::optional<Interval> step_around(std::optional<int> time) const {
    if (!time) return std::nullopt;
    int begin = *time;
    int end = *time;
    while (begin > 0 && at(begin - 1) == at(*time)) --begin;
    while (at(end) == at(*time)) ++end;
    return Interval{tick(begin), tick(end)};
  }

  int earliest(int start, int length, int most) const {
    for (int time = start; time < start + length; ++time) {
      if (at(time) > most) start = time + 1;
    }
    return start;
  }

  std::vector<int> counts_;
};

}  // namespace

TEST_CASE("a tally of many blocks agrees with an array, and is empty again when all is taken out") {
  for (unsigned seed = 1; seed <= 12; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    const auto below = [&random](int bound) { return static_cast<int>(random() % bound); };
    const int horizon = seed % 2 == 0 ? 4000 : 60;
    CheckedTally checked{horizon};
    const auto check_somewhere = [&] {
      const int begin = below(horizon);
      checked.check(begin, begin + 1 + below(below(2) == 0 ? 20 : horizon),
                    std::max(0, checked.at(below(horizon)) + below(5) - 2));
    };
    std::vector<std::array<int, 3>> added;
    for (int round = 0; round < horizon / 4; ++round) {
      const int begin = below(horizon);
      added.push_back({begin, begin + 1 + below(below(8) == 0 ? horizon : 20), 1 + below(2)});
      checked.add(added.back()[0], added.back()[1], added.back()[2]);
      check_somewhere();
    }
    std::ranges::shuffle(added, random);
    for (const auto& [begin, end, amount] : added) {
      checked.add(begin, end, -amount);
      check_somewhere();
    }
    REQUIRE(checked.tally.unused());
  }
}

}  // namespace rota::plan
