#include "store/recent_runs.h"

#include "store/columns.h"
#include "store/quick_decode.h"

namespace rota::store {

Result<void> visit_recent_runs(Database& database, Interval range,
                               const std::function<Next(const LedgerEntry&)>& visit) {
  std::vector<LedgerEntry> entries;
  return database.for_each(
      "SELECT job, record FROM runs INDEXED BY runs_by_end "
      "WHERE ended >= ?1 AND began < ?2 ORDER BY ended DESC",
      {column(range.begin), column(range.end)}, [&](Row row) -> Result<Next> {
        if (!QuickDecoder::decode(row.bytes(1), entries))
          return database.damaged(compose("the runs of job {} cannot be read", row.integer(0)));
        for (const LedgerEntry& entry : entries) {
          const Interval held = entry.record.held;
          if (held.end >= range.begin && held.begin < range.end && visit(entry) == Next::Stop)
            return Next::Stop;
        }
        return Next::Continue;
      });
}

Result<std::optional<Time>> promise_of_run(Database& database, RunKey run) {
  std::optional<Time> promise;
  return for_each_record<Job>(database, "SELECT id, record FROM jobs WHERE id = ?1",
                              {column(run.job)},
                              [&](std::int64_t /*id*/, const Job& job) {
                                if (job.run() == run) promise = job.promised;
                                return Next::Stop;
                              })
      .map([&promise] { return promise; });
}

}  // namespace rota::store
