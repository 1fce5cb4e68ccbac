// Register: a few records of one kind, all in memory, and which of them await a commit.
#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "model/records.h"

namespace rota::core {

template <typename Record>
void apply_kept(std::map<std::int64_t, Record>& records, const std::vector<Kept<Record>>& changes) {
  for (const Kept<Record>& kept : changes) {
    records.erase(kept.id);
    if (kept.record) records[kept.id] = *kept.record;
  }
}

template <typename Record>
class Register {
 public:
  using Id = std::int64_t;

  const std::map<Id, Record>& all() const { return records_; }
  const Record& at(Id id) const { return records_.at(id); }
  // Above every id that is in use, and so perhaps one that was.
  Id next_id() const { return records_.empty() ? 1 : records_.rbegin()->first + 1; }

  // Makes the record if there is none.
  Record& edit(Id id) {
    unsaved_.insert(id);
    return records_[id];
  }
  void erase(Id id) {
    unsaved_.insert(id);
    records_.erase(id);
  }

  void restore(const std::vector<Kept<Record>>& stored) { apply_kept(records_, stored); }
  std::vector<Kept<Record>> take_changes() {
    std::vector<Kept<Record>> changes;
    for (const Id id : std::exchange(unsaved_, {})) {
      changes.push_back({.id = id});
      if (const auto found = records_.find(id); found != records_.end()) {
        changes.back().record = found->second;
      }
    }
    return changes;
  }

 private:
  std::map<Id, Record> records_;
  std::set<Id> unsaved_;
};

}  // namespace rota::core
