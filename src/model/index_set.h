// IndexSet: the task indices of an array, as runs, so that a million tasks take a few bytes.
//
// Invariants: runs are sorted and do not touch; all members are congruent modulo `step`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/fields.h"
#include "model/result.h"

namespace rota {

class IndexSet {
 public:
  // first, first + step, ... last.
  struct Run {
    std::uint32_t first = 0;
    std::uint32_t last = 0;
    bool operator==(const Run&) const = default;
    ROTA_FIELDS(first, last)
  };

  IndexSet() = default;
  // An empty set that will hold members `step` apart compactly.
  explicit IndexSet(std::uint32_t step) : step_(step) {}

  // 0-9, 1,3,5, 0-99:10. Refuses more than kMaxArrayTasks members before expanding any.
  static Result<IndexSet> parse(std::string_view text);
  std::string text() const;

  // Whether the invariants and limits hold. Check this on a set that a client sent.
  bool well_formed() const;
  bool empty() const { return runs_.empty(); }
  std::uint64_t size() const;
  std::uint32_t step() const { return step_; }
  std::uint32_t front() const { return runs_.front().first; }
  std::uint32_t back() const { return runs_.back().last; }
  bool contains(std::uint32_t index) const;

  // `index` must be congruent to the other members.
  void insert(std::uint32_t index);
  void erase(std::uint32_t index);
  // Adds every member of `other`, which has the same step and congruence. Linear in the runs.
  void merge(const IndexSet& other);
  // Removes and returns the members that `wanted`, of any step, also holds. The result has this
  // set's step.
  IndexSet extract(const IndexSet& wanted);

  template <typename Visit>
  void for_each(Visit visit) const {
    for (const Run& run : runs_) {
      for (std::uint64_t index = run.first; index <= run.last; index += step_) {
        visit(static_cast<std::uint32_t>(index));
      }
    }
  }

  bool operator==(const IndexSet&) const = default;

 private:
  std::uint32_t step_ = 1;
  std::vector<Run> runs_;

 public:
  ROTA_FIELDS(step_, runs_)
};

}  // namespace rota
