#include "plan/tally.h"

#include <algorithm>

#include "plan/timeline.h"

namespace rota::plan {
namespace {

constexpr std::size_t kLargestBlock = 192;

}  // namespace

Tally::Bounds Tally::bounds_of(const Block& block) {
  if (!block.bounds) {
    Bounds bounds{block.steps.front().count, block.steps.front().count};
    for (const Step& step : block.steps) {
      bounds = {std::min(bounds.least, step.count), std::max(bounds.most, step.count)};
    }
    block.bounds = bounds;
  }
  return {block.bounds->least + block.offset, block.bounds->most + block.offset};
}

Tally::Position Tally::locate(Time time) const {
  const std::size_t block = last_begun(blocks_, time);
  return {block, last_begun(blocks_[block].steps, time)};
}

Interval Tally::extent(Position at) const {
  const std::vector<Step>& steps = blocks_[at.block].steps;
  if (at.step + 1 < steps.size()) return {steps[at.step].begin, steps[at.step + 1].begin};
  return {steps[at.step].begin,
          at.block + 1 < blocks_.size() ? blocks_[at.block + 1].begin : kEndOfTime};
}

template <typename Wanted>
std::optional<Tally::Position> Tally::find(Position from, Time end, Wanted wanted) const {
  for (std::size_t index = from.block; index < blocks_.size(); ++index) {
    const Block& block = blocks_[index];
    if (block.begin >= end) break;
    if (index > from.block) {
      const Bounds bounds = bounds_of(block);
      if (!wanted(bounds.least) && !wanted(bounds.most)) continue;
    }
    for (std::size_t i = index == from.block ? from.step : 0; i < block.steps.size(); ++i) {
      if (block.steps[i].begin >= end) return std::nullopt;
      if (wanted(block.steps[i].count + block.offset)) return Position{index, i};
    }
  }
  return std::nullopt;
}

std::optional<Tally::Position> Tally::find_last_above(Interval interval, std::int32_t most) const {
  if (interval.begin >= interval.end) return std::nullopt;
  const Position last = locate(interval.end - Duration{1});
  for (std::size_t index = last.block;; --index) {
    const Block& block = blocks_[index];
    if (index == last.block || bounds_of(block).most > most) {
      for (std::size_t i = index == last.block ? last.step + 1 : block.steps.size(); i-- > 0;) {
        if (block.steps[i].count + block.offset > most) return Position{index, i};
        if (block.steps[i].begin <= interval.begin) return std::nullopt;
      }
    }
    if (block.begin <= interval.begin || index == 0) return std::nullopt;
  }
}

std::int32_t Tally::peak(Interval interval, std::int32_t enough) const {
  const Position from = locate(interval.begin);
  std::int32_t peak = 0;
  for (std::size_t index = from.block; index < blocks_.size() && peak < enough; ++index) {
    const Block& block = blocks_[index];
    if (block.begin >= interval.end) break;
    if (index > from.block && index + 1 < blocks_.size() &&
        blocks_[index + 1].begin <= interval.end) {
      peak = std::max(peak, bounds_of(block).most);
      continue;
    }
    for (std::size_t i = index == from.block ? from.step : 0;
         i < block.steps.size() && block.steps[i].begin < interval.end && peak < enough; ++i) {
      peak = std::max(peak, block.steps[i].count + block.offset);
    }
  }
  return peak;
}

std::optional<Interval> Tally::first_above(Interval interval, std::int32_t most) const {
  const auto found =
      find(locate(interval.begin), interval.end, [most](std::int32_t n) { return n > most; });
  return found ? std::optional{extent(*found)} : std::nullopt;
}

std::optional<Interval> Tally::last_above(Interval interval, std::int32_t most) const {
  const std::optional<Position> found = find_last_above(interval, most);
  return found ? std::optional{extent(*found)} : std::nullopt;
}

// Looks at each slot from its end, so that a miss passes over nearly all of it.
Time Tally::earliest(Interval starts, Duration length, std::int32_t most) const {
  Time start = starts.begin;
  Time clear_until = start;
  while (start < starts.end) {
    const auto obstacle = find_last_above({std::max(start, clear_until), start + length}, most);
    if (!obstacle) break;
    clear_until = start + length;
    const auto next = find(*obstacle, starts.end, [most](std::int32_t n) { return n <= most; });
    start = next ? extent(*next).begin : std::max(starts.end, extent(*obstacle).end);
  }
  return start;
}

void Tally::add(Interval interval, std::int32_t amount) {
  if (interval.begin >= interval.end || amount == 0) return;
  const Position first = begin_step_at(interval.begin);
  const Position last = begin_step_at(interval.end);
  for (std::size_t index = first.block; index <= last.block; ++index) {
    Block& block = blocks_[index];
    if (index > first.block && index < last.block) {
      block.offset += amount;
      continue;
    }
    const std::size_t end = index == last.block ? last.step : block.steps.size();
    for (std::size_t i = index == first.block ? first.step : 0; i < end; ++i) {
      block.steps[i].count += amount;
    }
    block.bounds.reset();
  }
  // From the back, so that the positions in front stay good.
  merge_with_previous(last);
  if (last.block > first.block) halve_if_large(last.block);
  merge_with_previous(first);
  halve_if_large(first.block);
}

Tally::Position Tally::begin_step_at(Time time) {
  Position at = locate(time);
  std::vector<Step>& steps = blocks_[at.block].steps;
  if (steps[at.step].begin == time) return at;
  const Step step{time, steps[at.step++].count};
  steps.insert(steps.begin() + static_cast<std::ptrdiff_t>(at.step), step);
  return at;
}

void Tally::merge_with_previous(Position at) {
  if (at.step == 0 && at.block == 0) return;
  const Position before = at.step > 0
                              ? Position{at.block, at.step - 1}
                              : Position{at.block - 1, blocks_[at.block - 1].steps.size() - 1};
  if (count(before) != count(at)) return;
  Block& block = blocks_[at.block];
  block.steps.erase(block.steps.begin() + static_cast<std::ptrdiff_t>(at.step));
  if (block.steps.empty()) {
    blocks_.erase(blocks_.begin() + static_cast<std::ptrdiff_t>(at.block));
  } else {
    block.begin = block.steps.front().begin;
  }
}

void Tally::halve_if_large(std::size_t index) {
  if (index >= blocks_.size() || blocks_[index].steps.size() <= kLargestBlock) return;
  Block& block = blocks_[index];
  const auto middle = block.steps.begin() + std::ssize(block.steps) / 2;
  Block upper{.begin = middle->begin, .offset = block.offset, .steps = {middle, block.steps.end()}};
  block.steps = std::vector(block.steps.begin(), middle);
  block.bounds.reset();
  blocks_.insert(blocks_.begin() + static_cast<std::ptrdiff_t>(index) + 1, std::move(upper));
}

}  // namespace rota::plan
