#include "model/index_set.h"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "model/limits.h"
#include "model/text.h"

namespace rota {
namespace {

using Run = IndexSet::Run;

// One comma-separated part of the text. `last` is a member.
struct IndexRange {
  std::uint32_t first = 0;
  std::uint32_t last = 0;
  std::uint32_t step = 1;
};

Result<std::uint32_t> read_index(std::string_view digits, std::string_view range) {
  digits = trim(digits);
  if (digits.empty() || !std::all_of(digits.begin(), digits.end(), is_digit)) {
    return fail("{} is not an index or a range; write indices as 0-9, 1,3,5 or 0-99:10",
                in_quotes(range));
  }
  const auto index = parse_unsigned(digits);
  if (!index || *index > kMaxArrayIndex) {
    return fail("{} is too large; the highest index is {}", in_quotes(digits), kMaxArrayIndex);
  }
  return static_cast<std::uint32_t>(*index);
}

Result<IndexRange> read_index_range(std::string_view text) {
  constexpr std::size_t kNone = std::string_view::npos;
  const std::size_t dash = text.find('-');
  const std::size_t colon = text.find(':', dash);
  const auto first = read_index(text.substr(0, dash), text);
  if (!first) return pass_on(first);
  if (dash == kNone) return IndexRange{*first, *first};
  const auto last = read_index(text.substr(0, colon).substr(dash + 1), text);
  if (!last) return pass_on(last);
  const auto step = read_index(colon == kNone ? "1" : text.substr(colon + 1), text);
  if (!step) return pass_on(step);
  if (*first > *last) return fail("the range {0}-{1} runs backwards; write {1}-{0}", *first, *last);
  if (*step == 0) return fail("{} has a step of 0; write {}-{}", in_quotes(text), *first, *last);
  return IndexRange{*first, *last - (*last - *first) % *step, *step};
}

// The widest step that keeps all members congruent, where the text asked for a step at all.
std::uint32_t common_step(const std::vector<IndexRange>& ranges) {
  if (std::all_of(ranges.begin(), ranges.end(), [](IndexRange range) { return range.step == 1; })) {
    return 1;
  }
  std::int64_t step = 0;
  for (const IndexRange& range : ranges) {
    if (range.last != range.first) step = std::gcd(step, range.step);
    step = std::gcd(step, std::int64_t{range.first} - ranges.front().first);
  }
  return static_cast<std::uint32_t>(std::max<std::int64_t>(step, 1));
}

bool starts_before(Run left, Run right) { return left.first < right.first; }

// `run` starts no earlier than any of `runs`.
void append(std::vector<Run>& runs, Run run, std::uint32_t step) {
  if (!runs.empty() && run.first <= std::uint64_t{runs.back().last} + step) {
    runs.back().last = std::max(runs.back().last, run.last);
  } else {
    runs.push_back(run);
  }
}

// The first run that ends at or after `index`.
template <typename Runs>
auto run_reaching(Runs& runs, std::uint32_t index) {
  return std::partition_point(runs.begin(), runs.end(),
                              [index](Run run) { return run.last < index; });
}

// The members of `run` that `other` holds too, appended to `common`.
void intersect(Run run, std::uint32_t step, Run other, std::uint32_t other_step,
               std::vector<Run>& common) {
  const std::uint64_t skipped = std::max(run.first, other.first) - run.first;
  const std::uint64_t low = run.first + (skipped + step - 1) / step * step;
  const std::uint32_t high = run.first + (std::min(run.last, other.last) - run.first) / step * step;
  for (std::uint64_t index = low; index <= high; index += step) {
    const auto member = static_cast<std::uint32_t>(index);
    const bool shared = (member - other.first) % other_step == 0;
    if (step % other_step == 0) {  // Then the first member answers for them all.
      if (shared) append(common, {member, high}, step);
      return;
    }
    if (shared) append(common, {member, member}, step);
  }
}

// `runs` without `removed`, each of which lies inside one of them.
std::vector<Run> subtract(const std::vector<Run>& runs, const std::vector<Run>& removed,
                          std::uint32_t step) {
  std::vector<Run> rest;
  auto hole = removed.begin();
  for (const Run& run : runs) {
    std::uint64_t next = run.first;
    for (; hole != removed.end() && hole->first <= run.last; ++hole) {
      if (hole->first > next)
        rest.push_back({static_cast<std::uint32_t>(next), hole->first - step});
      next = std::uint64_t{hole->last} + step;
    }
    if (next <= run.last) rest.push_back({static_cast<std::uint32_t>(next), run.last});
  }
  return rest;
}

}  // namespace

Result<IndexSet> IndexSet::parse(std::string_view text) {
  text = trim(text);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::vector<IndexRange> ranges;
  std::uint64_t members = 0;
  for (const std::string_view piece : split(text, ',')) {
    const Result<IndexRange> range = read_index_range(piece);
    if (!range) return pass_on(range);
    members += (range->last - range->first) / range->step + 1;
    if (members > kMaxArrayTasks) {
      return fail("{} has more than {} tasks; split it into several arrays", in_quotes(text),
                  kMaxArrayTasks);
    }
    ranges.push_back(*range);
  }

  IndexSet set{common_step(ranges)};
  std::vector<Run> runs;
  for (const IndexRange& range : ranges) {
    if (range.step == set.step_) {
      runs.push_back({range.first, range.last});
      continue;
    }
    for (std::uint32_t index = range.first; index <= range.last; index += range.step) {
      runs.push_back({index, index});
    }
  }
  std::sort(runs.begin(), runs.end(), starts_before);
  for (const Run& run : runs) append(set.runs_, run, set.step_);
  return set;
}

std::string IndexSet::text() const {
  std::string text;
  for (const Run& run : runs_) {
    if (!text.empty()) text += ',';
    text += std::to_string(run.first);
    if (run.last == run.first) continue;
    text += step_ == 1 ? compose("-{}", run.last) : compose("-{}:{}", run.last, step_);
  }
  return text;
}

bool IndexSet::well_formed() const {
  if (step_ == 0 || step_ > kMaxArrayIndex) return false;
  std::uint64_t earliest = 0;
  for (const Run& run : runs_) {
    if (run.first < earliest || run.first > run.last || run.last > kMaxArrayIndex) return false;
    if ((run.first - front()) % step_ != 0 || (run.last - front()) % step_ != 0) return false;
    earliest = std::uint64_t{run.last} + step_ + 1;
  }
  return size() <= kMaxArrayTasks;
}

std::uint64_t IndexSet::size() const {
  std::uint64_t members = 0;
  for (const Run& run : runs_) members += std::uint64_t{(run.last - run.first) / step_} + 1;
  return members;
}

bool IndexSet::contains(std::uint32_t index) const {
  const auto run = run_reaching(runs_, index);
  return run != runs_.end() && run->first <= index && (index - run->first) % step_ == 0;
}

void IndexSet::insert(std::uint32_t index) {
  ROTA_ASSERT(empty() || index % step_ == front() % step_);
  const auto next = run_reaching(runs_, index);
  if (next != runs_.end() && next->first <= index) return;
  const bool joins_next = next != runs_.end() && next->first - index == step_;
  if (next != runs_.begin() && index - std::prev(next)->last == step_) {
    std::prev(next)->last = joins_next ? next->last : index;
    if (joins_next) runs_.erase(next);
  } else if (joins_next) {
    next->first = index;
  } else {
    runs_.insert(next, {index, index});
  }
}

void IndexSet::erase(std::uint32_t index) {
  if (!contains(index)) return;
  const auto run = run_reaching(runs_, index);
  if (run->first == run->last) {
    runs_.erase(run);
  } else if (index == run->first) {
    run->first += step_;
  } else if (index == run->last) {
    run->last -= step_;
  } else {
    const Run before{run->first, index - step_};
    run->first = index + step_;
    runs_.insert(run, before);
  }
}

void IndexSet::merge(const IndexSet& other) {
  if (other.empty()) return;
  if (empty()) step_ = other.step_;
  ROTA_ASSERT(step_ == other.step_ && (empty() || front() % step_ == other.front() % step_));
  std::vector<Run> both;
  std::merge(runs_.begin(), runs_.end(), other.runs_.begin(), other.runs_.end(),
             std::back_inserter(both), starts_before);
  runs_.clear();
  for (const Run& run : both) append(runs_, run, step_);
}

IndexSet IndexSet::extract(const IndexSet& wanted) {
  IndexSet taken{step_};
  for (const Run& run : runs_) {
    for (auto other = run_reaching(wanted.runs_, run.first);
         other != wanted.runs_.end() && other->first <= run.last; ++other) {
      intersect(run, step_, *other, wanted.step_, taken.runs_);
    }
  }
  runs_ = subtract(runs_, taken.runs_, step_);
  return taken;
}

}  // namespace rota
