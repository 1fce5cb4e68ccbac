#include "controller/ledger_scan.h"

#include <algorithm>

#include "core/books.h"
#include "model/tally.h"

namespace rota::controller {

LedgerScan::LedgerScan(const core::Cluster& cluster, Interval range) : range_(range) {
  running_.reserve(cluster.run_clocks.size());
  for (const auto& [id, clock] : cluster.run_clocks) {
    const Job& job = cluster.jobs.at(id);
    running_.push_back({core::run_so_far(cluster, job), job.spec->name});
    running_.back().record.fate = JobState::Running;
  }
}

void LedgerScan::visit_running_below(JobId job, const Visit& visit) {
  for (; !running_.empty() && running_.back().record.run.job < job; running_.pop_back()) {
    if (has_part_in(running_.back().record.held, range_)) visit(running_.back());
  }
}

Result<bool> LedgerScan::advance(store::Database& database, const Visit& visit) {
  if (!std::exchange(begun_, true)) {
    std::ranges::sort(running_, std::greater{},
                      [](const LedgerEntry& entry) { return entry.record.run; });
    const Result<store::LedgerWalk> walk = store::begin_ledger_walk(database, range_);
    if (!walk) return pass_on(walk);
    walk_ = *walk;
  }
  const auto visit_job = [&](const std::vector<LedgerEntry>& entries) {
    visit_running_below(entries.front().record.run.job, visit);
    for (const LedgerEntry& entry : entries) {
      const bool copied = !running_.empty() && running_.back().record.run == entry.record.run;
      if (!copied && has_part_in(entry.record.held, range_)) visit(entry);
    }
    return store::Next::Continue;
  };
  return store::walk_ledger(database, range_, walk_, visit_job).map([&] {
    if (walk_.done()) visit_running_below(JobId{UINT64_MAX}, visit);
    return walk_.done();
  });
}

}  // namespace rota::controller
