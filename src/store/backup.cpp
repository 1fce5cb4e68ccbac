#include "store/backup.h"

#include <unistd.h>

#include <algorithm>

#include "store/schema.h"
#include "store/store.h"
#include "store/write.h"

namespace rota::store {
namespace {

// More jobs than a cluster is given in a burst, and than it is given each second for long.
constexpr std::int64_t kSkippedIds = 1'000'000;
constexpr std::int64_t kSkippedIdsPerSecond = 10;

struct Counters {
  std::int64_t epoch = 0;
  std::int64_t last_job = 0;
};

std::int64_t seconds(Duration time) {
  return std::chrono::floor<std::chrono::seconds>(time).count();
}

Result<Database> open_store(const std::string& path) {
  Result<Database> database = Database::open(path);
  if (!database) return database;
  database->leave_untouched_on_close();
  const Result<void> ready = prepare_for_reading(*database).and_then(
      [&database] { return database->run_script("PRAGMA query_only = OFF"); });
  if (!ready) return pass_on(ready);
  return database;
}

Result<void> check_whole(const std::string& path) {
  Result<Database> database = open_store(path);
  if (!database) return pass_on(database);
  return database->for_each("PRAGMA integrity_check(1)", {}, [&database](Row row) -> Result<Next> {
    if (row.bytes(0) == "ok") return Next::Stop;
    return database->damaged(row.bytes(0));
  });
}

Counters counters_of(const std::string& path) {
  Result<Database> database = open_store(path);
  if (!database) return {};
  return {database->integer("SELECT epoch FROM counters").value_or(0),
          static_cast<std::int64_t>(last_job(*database).value_or(JobId{}))};
}

// A controller starts less often than once a second, so no epoch has overtaken the clock.
Result<void> set_counters(const std::string& path, Counters counters, Time now) {
  Result<Database> database = Database::open(path);
  if (!database) return pass_on(database);
  const std::int64_t epoch = std::max(counters.epoch, seconds(now.time_since_epoch()));
  return database->write([&] {
    return database->run("UPDATE counters SET epoch = ?1, last_job = ?2",
                         {epoch + 1, counters.last_job});
  });
}

}  // namespace

// VACUUM INTO reads in one transaction, and leaves out the free pages with their deleted secrets.
Result<void> copy_store(const std::string& path, const std::string& copy) {
  Result<Database> database = open_store(path);
  if (!database) return pass_on(database);
  return database->run("VACUUM INTO CAST(?1 AS TEXT)", {std::string_view{copy}}).and_then([&copy] {
    return check_whole(copy);
  });
}

Result<void> revive_copy(const std::string& path, const std::string& replaced, Time made,
                         Time now) {
  if (Result<void> whole = check_whole(path); !whole) return whole;
  const Counters copied = counters_of(path);
  const Counters latest = counters_of(replaced);
  const std::int64_t skipped =
      kSkippedIds + kSkippedIdsPerSecond * seconds(std::max(now - made, Duration::zero()));
  return set_counters(
      path,
      {std::max(copied.epoch, latest.epoch), std::max(copied.last_job + skipped, latest.last_job)},
      now);
}

// With nothing to count from, ids go on from the clock: some thirty million a year since 2025.
Result<void> make_successor(const std::string& path, Time now) {
  constexpr Time kOrigin = std::chrono::sys_days{std::chrono::year{2025} / 1 / 1};
  for (const char* leftover : {"-wal", "-shm"}) ::unlink((path + leftover).c_str());
  if (const Result<Store> made = Store::open(path); !made) return pass_on(made);
  return set_counters(path, {.last_job = std::max(kSkippedIds, seconds(now - kOrigin))}, now);
}

}  // namespace rota::store
