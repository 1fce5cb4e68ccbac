#include "store/archive.h"

#include "store/columns.h"
#include "store/ledger.h"
#include "store/write.h"

namespace rota::store {
namespace {

constexpr std::size_t kArchiveRowsPerPiece = 8192;
constexpr std::size_t kArchiveBytesPerPiece = std::size_t{512} << 10U;

// The columns that the next two functions read. A task's array must be old enough too.
#define ROTA_OLD_JOB                                                                              \
  "SELECT id, record, ended < ?1, ifnull(array, id), array IS NOT NULL AND EXISTS "               \
  "(SELECT 1 FROM jobs a WHERE a.id = j.array AND (a.ended IS NULL OR a.ended >= ?1)) FROM jobs " \
  "j "

bool is_old(Row row) { return row.integer(2) != 0; }

bool must_stay(Row row, const NeededJobs& needed) {
  return row.integer(4) != 0 || needed.contains(static_cast<JobId>(row.integer(3)));
}

Result<void> add_old_job(Database& database, Row row, OldJobs& old, std::size_t& bytes) {
  Result<Job> job = codec::decode<Job>(row.bytes(1));
  if (!job) return database.damaged(compose("record {}: {}", row.integer(0), job.error().message));
  Result<std::vector<LedgerEntry>> runs = runs_of(database, job->id);
  if (!runs) return pass_on(runs);
  bytes += row.bytes(1).size();
  for (LedgerEntry& entry : *runs) {
    bytes += sizeof(NodeCharge) * entry.record.nodes.size() + entry.name.size();
    old.runs.push_back(std::move(entry));
  }
  old.prints.push_back({job->id, key_hash(row.bytes(1))});
  old.jobs.push_back(std::move(*job));
  return {};
}

Result<bool> remove_if_same(Database& database, Time until, JobPrint job,
                            const NeededJobs& needed) {
  bool may_go = false;
  Result<void> done = database.for_each(
      ROTA_OLD_JOB "WHERE id = ?2", {column(until), column(job.id)}, [&](Row row) {
        may_go = is_old(row) && !must_stay(row, needed) && key_hash(row.bytes(1)) == job.digest;
        return Next::Stop;
      });
  if (done && may_go) {
    done = database.run(
        "DELETE FROM jobs WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM jobs WHERE array = ?1)",
        {column(job.id)});
  }
  return done.map([&] { return may_go && database.changed_rows() > 0; });
}

}  // namespace

Result<NeededJobs> find_needed_jobs(Database& database, Time until) {
  NeededJobs needed;
  NeededJobs named;
  const auto keep = [&needed](Row row) {
    needed.insert(static_cast<JobId>(row.integer(0)));
    return Next::Continue;
  };
  const auto note_live = [&](std::int64_t /*id*/, const Job& job) {
    if (job.task) needed.insert(job.task->array);
    for (const Condition& condition : job.spec->dependency.conditions) named.insert(condition.job);
    return Next::Continue;
  };
  const auto search = [&] {
    Result<void> found = for_each_record<Job>(
        database, "SELECT id, record FROM jobs INDEXED BY jobs_by_end WHERE ended IS NULL", {},
        note_live);
    for (auto id = named.begin(); found && id != named.end(); ++id) {
      found = database.for_each("SELECT ifnull(array, id) FROM jobs WHERE id = ?1", {column(*id)},
                                keep);
    }
    if (!found) return found;
    return database.for_each(
        "SELECT array FROM jobs INDEXED BY jobs_by_end WHERE ended >= ?1 AND array IS NOT NULL",
        {column(until)}, keep);
  };
  return database.read(search).map([&needed] { return std::move(needed); });
}

Result<OldJobs> read_old_jobs(Database& database, Time until, JobId after,
                              const NeededJobs& needed) {
  OldJobs old;
  std::size_t rows = 0;
  std::size_t bytes = 0;
  const auto look = [&](Row row) -> Result<Next> {
    if (is_old(row) && must_stay(row, needed)) {
      ++old.kept;
    } else if (is_old(row)) {
      if (Result<void> added = add_old_job(database, row, old, bytes); !added)
        return pass_on(added);
    }
    if (++rows < kArchiveRowsPerPiece && bytes < kArchiveBytesPerPiece) return Next::Continue;
    old.reached = static_cast<JobId>(row.integer(0));
    return Next::Stop;
  };
  return database
      .read([&] {
        return database.for_each(ROTA_OLD_JOB "WHERE id > ?2 ORDER BY id",
                                 {column(until), column(after)}, look);
      })
      .map([&old] { return std::move(old); });
}

#undef ROTA_OLD_JOB

Result<std::uint64_t> remove_old_jobs(Database& database, Time until,
                                      const std::vector<JobPrint>& jobs, const NeededJobs& needed) {
  std::uint64_t removed = 0;
  const auto remove = [&]() -> Result<void> {
    const Result<JobId> highest = last_job(database);
    if (!highest) return pass_on(highest);
    for (const JobPrint& job : jobs) {
      const Result<bool> gone = remove_if_same(database, until, job, needed);
      if (!gone) return pass_on(gone);
      if (*gone) ++removed;
    }
    if (removed == 0) return {};
    return database.run(
        "UPDATE counters SET last_job = ?1, archived_until = max(archived_until, ?2)",
        {column(*highest), column(until)});
  };
  return database.write(remove).map([&removed] { return removed; });
}

Result<void> remove_stray_payloads(Database& database, const std::vector<JobPrint>& jobs) {
  return database.write([&] {
    Result<void> done;
    for (auto job = jobs.begin(); done && job != jobs.end(); ++job) {
      done = database.run(
          "DELETE FROM payloads WHERE job = ?1 AND NOT EXISTS (SELECT 1 FROM jobs WHERE id = ?1)",
          {column(job->id)});
    }
    return done;
  });
}

Result<std::optional<Time>> archived_until(Database& database) {
  return database.integer("SELECT archived_until FROM counters").map([](std::int64_t until) {
    return until == 0 ? std::nullopt : std::optional{Time{Duration{until}}};
  });
}

}  // namespace rota::store
