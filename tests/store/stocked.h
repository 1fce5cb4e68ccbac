// A store in a scratch folder, and short ways to make its records.
#pragma once

#include <sqlite3.h>

#include "scratch_folder.h"
#include "store/history.h"
#include "store/ledger.h"
#include "store/store.h"

namespace rota::test {

inline constexpr UserId kAnn{1000};
inline constexpr UserId kBob{1001};

inline Time minute(int count) { return Time{std::chrono::minutes{count}}; }

// The whole walk, in pieces of two.
inline std::vector<Job> ended_in(store::Store& store, const JobQuery& query = {},
                                 UserId caller = kAnn, bool downward = false) {
  std::vector<Job> jobs;
  for (std::optional<JobId> past = JobId{}; past;) {
    const store::HistoryPiece piece =
        store::walk_history(store.database(), query, caller, {*past, downward, 2}).value();
    jobs.insert(jobs.end(), piece.jobs.begin(), piece.jobs.end());
    past = piece.reached;
  }
  return jobs;
}

// The runs of every job that has one in `range`, in pieces of one job.
inline std::vector<LedgerEntry> ledger_in(store::Store& store, Interval range = {Time{}, kNever}) {
  std::vector<LedgerEntry> all;
  const auto take = [&all](const std::vector<LedgerEntry>& entries) {
    all.insert(all.end(), entries.begin(), entries.end());
    return store::Next::Stop;
  };
  store::LedgerWalk walk = store::begin_ledger_walk(store.database(), range).value();
  while (!walk.done()) REQUIRE(store::walk_ledger(store.database(), range, walk, take));
  return all;
}

inline RunRecord run_of(std::uint64_t job, std::uint32_t attempt, int from_minute, int to_minute) {
  return {.run = {JobId{job}, Attempt{attempt}},
          .held = {minute(from_minute), minute(to_minute)},
          .nodes = {{NodeId{0}, 1000}}};
}

inline Job waiting(std::uint64_t id, const std::string& name = "job") {
  return {.id = JobId{id},
          .key = compose("key-{}", id),
          .owner = {kAnn, 100, "ann"},
          .spec = std::make_shared<const JobSpec>(JobSpec{.name = name, .queue = "main"}),
          .submitted = minute(static_cast<int>(id))};
}

inline Job ended(Job job, int at_minute, JobState state = JobState::Completed) {
  job.state = state;
  job.end = minute(at_minute);
  return job;
}

inline Job as_array(Job job) {
  job.array.emplace();
  return job;
}

inline Job task_of(Job array, std::uint32_t index, std::uint64_t id) {
  array.task = ArrayTask{array.id, index};
  array.id = JobId{id};
  array.array.reset();
  return array;
}

inline std::string ids(const std::vector<Job>& jobs) {
  std::string text;
  for (const Job& job : jobs) text += compose("{}{}", text.empty() ? "" : " ", number(job.id));
  return text;
}

// Behind the store's back.
inline void run_sql(const std::string& path, const std::string& sql) {
  sqlite3* connection = nullptr;
  REQUIRE(sqlite3_open(path.c_str(), &connection) == SQLITE_OK);
  CHECK(sqlite3_exec(connection, sql.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK);
  sqlite3_close(connection);
}

struct Stocked {
  void put(std::vector<Job> jobs) { REQUIRE(store->commit({{.jobs = std::move(jobs)}})); }
  void close() { store = fail("closed"); }
  void reopen() {
    close();
    store = store::Store::open(path);
  }

  ScratchFolder folder;
  std::string path = folder / "store.db";
  Result<store::Store> store = store::Store::open(path);
};

}  // namespace rota::test
