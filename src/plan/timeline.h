// Timeline: how much of something is in use when, as a step function.
//
// Invariants:
//  - Steps are sorted and cover all time; the first and the last have the value zero.
//  - Neighbours differ; equal ones are merged.
// The past needs no pruning, because a job's whole slot is taken out again when it ends.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "model/time.h"

namespace rota::plan {

inline constexpr Time kEndOfTime = kNever + kNever.time_since_epoch();

// The index of the last of `items` that begins by `time`, or of the first.
template <typename Item>
std::size_t last_begun(const std::vector<Item>& items, Time time) {
  // Branch-free bisection: the planner spends much of its time here.
  std::size_t low = 0;
  for (std::size_t size = items.size(); size > 1; size -= size / 2) {
    low += items[low + size / 2].begin <= time ? size / 2 : 0;
  }
  return low;
}

template <typename Amount>
class Timeline {
 public:
  bool unused() const { return steps_.size() == 1; }
  std::size_t step_count() const { return steps_.size(); }
  const Amount& at(Time time) const { return steps_[index_at(time)].used; }

  void add(Interval interval, const Amount& amount) {
    if (interval.begin >= interval.end) return;
    const std::size_t first = split(index_at(interval.begin), interval.begin);
    std::size_t last = first;
    while (end_of(last) <= interval.end) ++last;
    last = split(last, interval.end);
    for (std::size_t i = first; i < last; ++i) steps_[i].used = steps_[i].used + amount;
    merge_with_previous(last);
    merge_with_previous(first);
  }

  // Calls visit(the step's whole interval, its amount) for each step that overlaps `interval`,
  // until it returns false. Returns whether it never did.
  template <typename Visit>
  bool all_of(Interval interval, Visit visit) const {
    for (std::size_t i = index_at(interval.begin);
         i < steps_.size() && steps_[i].begin < interval.end; ++i) {
      if (!visit(Interval{steps_[i].begin, end_of(i)}, steps_[i].used)) return false;
    }
    return true;
  }

  // The first step that overlaps `interval` and whose amount is not acceptable.
  template <typename Accept>
  std::optional<Interval> obstacle(Interval interval, Accept accept) const {
    std::optional<Interval> found;
    all_of(interval, [&](Interval step, const Amount& used) {
      if (!accept(used)) found = step;
      return !found;
    });
    return found;
  }

  // The first start in `starts` from which every amount is acceptable for `length`. Without one, a
  // time at or after starts.end before which there is none. Linear in the steps passed.
  template <typename Accept>
  Time earliest(Interval starts, Duration length, Accept accept) const {
    Time start = starts.begin;
    for (std::size_t i = index_at(start);
         i < steps_.size() && steps_[i].begin < start + length && start < starts.end; ++i) {
      if (!accept(steps_[i].used)) start = end_of(i);
    }
    return start;
  }

 private:
  struct Step {
    Time begin;
    Amount used;
  };

  Time end_of(std::size_t index) const {
    return index + 1 < steps_.size() ? steps_[index + 1].begin : kEndOfTime;
  }

  std::size_t index_at(Time time) const { return last_begun(steps_, time); }

  // Makes a step begin at `time`, which lies in step `index`, and returns that step's index.
  std::size_t split(std::size_t index, Time time) {
    if (steps_[index].begin == time) return index;
    steps_.insert(position(index + 1), Step{time, steps_[index].used});
    return index + 1;
  }

  void merge_with_previous(std::size_t index) {
    if (index > 0 && steps_[index].used == steps_[index - 1].used) steps_.erase(position(index));
  }

  auto position(std::size_t index) { return steps_.begin() + static_cast<std::ptrdiff_t>(index); }

  std::vector<Step> steps_{{Time{-kNever.time_since_epoch()}, Amount{}}};
};

}  // namespace rota::plan
