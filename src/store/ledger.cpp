#include "store/ledger.h"

#include <algorithm>
#include <unordered_map>

#include "store/columns.h"
#include "store/quick_decode.h"

namespace rota::store {
namespace {

using Entries = std::vector<LedgerEntry>;

constexpr std::size_t kLedgerRowsPerPiece = 32768;

Result<void> put_entries(Database& database, const char* sql, const Entries& entries) {
  Interval span = entries.front().record.held;
  for (const LedgerEntry& entry : entries) {
    span = {std::min(span.begin, entry.record.held.begin),
            std::max(span.end, entry.record.held.end)};
  }
  return database.run(sql, {column(entries.front().record.run.job), column(span.end),
                            column(span.begin), codec::encode(entries)});
}

// Most jobs run once, which takes one statement.
Result<void> add_entry(Database& database, LedgerEntry entry) {
  const RunKey key = entry.record.run;
  Entries added;
  added.push_back(std::move(entry));
  Result<void> put =
      put_entries(database, "INSERT OR IGNORE INTO runs VALUES (?1, ?2, ?3, ?4)", added);
  if (!put || database.changed_rows() > 0) return put;

  Result<Entries> all = runs_of(database, key.job);
  if (!all) return pass_on(all);
  std::erase_if(*all, [key](const LedgerEntry& old) { return old.record.run == key; });
  all->push_back(std::move(added.front()));
  return put_entries(database, "UPDATE runs SET ended = ?2, began = ?3, record = ?4 WHERE job = ?1",
                     *all);
}

}  // namespace

Result<void> write_runs(Database& database, const Records& records) {
  if (records.runs.empty()) return {};
  std::unordered_map<JobId, const JobSpec*> specs;
  for (const Job& job : records.jobs) specs[job.id] = job.spec.get();
  for (const RunRecord& run : records.runs) {
    LedgerEntry entry{run};
    if (const auto found = specs.find(run.run.job); found != specs.end()) {
      entry.name = found->second->name;
      entry.application = application_of(*found->second);
    }
    if (Result<void> added = add_entry(database, std::move(entry)); !added) return added;
  }
  return {};
}

Result<LedgerWalk> begin_ledger_walk(Database& database, Interval range) {
  LedgerWalk walk;
  return database
      .for_each(
          "SELECT min(+job) - 1, max(+job) FROM runs INDEXED BY runs_by_end "
          "WHERE ended >= ?1 AND began < ?2",
          {column(range.begin), column(range.end)},
          [&walk](Row row) {
            walk = {static_cast<JobId>(row.integer(0)), static_cast<JobId>(row.integer(1))};
            return Next::Stop;
          })
      .map([&walk] { return walk; });
}

Result<void> walk_ledger(Database& database, Interval range, LedgerWalk& walk,
                         const RunsVisitor& visit) {
  Entries entries;
  std::size_t rows = 0;
  JobId reached = walk.last;
  const auto look = [&](Row row) -> Result<Next> {
    Next next = Next::Continue;
    if (row.integer(1) != 0) {
      if (!QuickDecoder::decode(row.bytes(2), entries) || entries.empty()) {
        return database.damaged(compose("the runs of job {} cannot be read", row.integer(0)));
      }
      next = visit(entries);
    }
    if (next == Next::Continue && ++rows < kLedgerRowsPerPiece) return next;
    reached = static_cast<JobId>(row.integer(0));
    return Next::Stop;
  };
  return database
      .for_each(
          "SELECT job, ended >= ?3 AND began < ?4, record FROM runs "
          "WHERE job > ?1 AND job <= ?2 ORDER BY job",
          {column(walk.after), column(walk.last), column(range.begin), column(range.end)}, look)
      .map([&] { walk.after = reached; });
}

Result<Entries> runs_of(Database& database, JobId job) {
  Entries entries;
  return for_each_record<Entries>(database, "SELECT job, record FROM runs WHERE job = ?1",
                                  {column(job)},
                                  [&entries](std::int64_t /*id*/, Entries stored) {
                                    entries = std::move(stored);
                                    return Next::Stop;
                                  })
      .map([&entries] { return std::move(entries); });
}

}  // namespace rota::store
