// Tally: a Timeline of counts that stays quick with a hundred thousand steps.
//
// Steps lie in blocks. A block has an offset that applies to all of its steps, and knows its least
// and greatest count, so a change or a search passes over whole blocks.
//
// Invariants:
//  - Steps are sorted and cover all time, and the first has the count zero.
//  - Neighbours differ, and no block is empty.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/time.h"

namespace rota::plan {

class Tally {
 public:
  bool unused() const { return blocks_.size() == 1 && blocks_.front().steps.size() == 1; }
  std::int32_t at(Time time) const { return count(locate(time)); }
  void add(Interval interval, std::int32_t amount);

  // The greatest count within `interval`, or any that is at least `enough`.
  std::int32_t peak(Interval interval, std::int32_t enough) const;
  // The first and the last step that overlaps `interval` and counts more than `most`.
  std::optional<Interval> first_above(Interval interval, std::int32_t most) const;
  std::optional<Interval> last_above(Interval interval, std::int32_t most) const;
  // The first start in `starts` from which the count is at most `most` for `length`. Without one, a
  // time at or after starts.end before which there is none.
  Time earliest(Interval starts, Duration length, std::int32_t most) const;

 private:
  struct Step {
    Time begin;
    std::int32_t count = 0;  // Without the block's offset, as are its bounds.
  };
  struct Bounds {
    std::int32_t least = 0;
    std::int32_t most = 0;
  };
  struct Block {
    Time begin;
    std::int32_t offset = 0;
    mutable std::optional<Bounds> bounds;  // Found when they are next needed.
    std::vector<Step> steps;
  };
  struct Position {
    std::size_t block = 0;
    std::size_t step = 0;
  };

  static constexpr Time kDawn{-kNever.time_since_epoch()};

  static Bounds bounds_of(const Block& block);
  Position locate(Time time) const;
  std::int32_t count(Position at) const {
    return blocks_[at.block].steps[at.step].count + blocks_[at.block].offset;
  }
  Interval extent(Position at) const;
  // The first step from `from` on that begins before `end` and whose count `wanted` accepts. It
  // must accept all counts from some value up, or all up to some value.
  template <typename Wanted>
  std::optional<Position> find(Position from, Time end, Wanted wanted) const;
  std::optional<Position> find_last_above(Interval interval, std::int32_t most) const;
  Position begin_step_at(Time time);
  void merge_with_previous(Position at);
  void halve_if_large(std::size_t index);

  std::vector<Block> blocks_{{.begin = kDawn, .steps = {{kDawn}}}};
};

}  // namespace rota::plan
