#include "store/write.h"

#include "store/columns.h"
#include "store/ledger.h"

namespace rota::store {
namespace {

// Naming a column in SET rewrites its index even if the value is the same, so `ended` is set only
// when it changes. The other indexed columns never do.
Result<void> write_row(Database& database, const Job& job) {
  const std::string record = codec::encode(job);
  Nullable ended;
  if (has_ended(job.state)) ended = column(job.end.value_or(job.submitted));
  Result<void> updated =
      database.run("UPDATE jobs SET submitted = ?3, record = ?4 WHERE id = ?1 AND ended IS ?2",
                   {column(job.id), ended, column(job.submitted), record});
  if (!updated || database.changed_rows() > 0) return updated;

  Nullable hash;
  Nullable array;
  Nullable task;
  if (job.task) {
    array = column(job.task->array);
    task = job.task->index;
  } else if (!job.key.empty()) {
    hash = key_hash(job.key);
  }
  return database.run(
      "INSERT INTO jobs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) "
      "ON CONFLICT (id) DO UPDATE SET ended = ?2, submitted = ?3, record = ?8",
      {column(job.id), ended, column(job.submitted), column(job.owner.uid), hash, array, task,
       record});
}

Result<void> write_row(Database& database, const BookingRecord& record) {
  if (!record.booking) {
    return database.run("DELETE FROM bookings WHERE job = ?1", {column(record.job)});
  }
  return database.run(
      "INSERT INTO bookings VALUES (?1, ?2) ON CONFLICT (job) DO UPDATE SET record = ?2",
      {column(record.job), codec::encode(*record.booking)});
}

Result<void> write_row(Database& database, const Node& node) {
  return database.run("REPLACE INTO nodes VALUES (?1, ?2)", {column(node.id), codec::encode(node)});
}

Result<void> write_row(Database& database, const StoredPayload& stored) {
  return database.run("REPLACE INTO payloads VALUES (?1, ?2)",
                      {column(stored.job), codec::encode(stored.payload)});
}

Result<void> write_row(Database& database, const AuditEntry& entry) {
  return database.run("INSERT INTO audit (record) VALUES (?1)", {codec::encode(entry)});
}

template <typename Record>
Result<void> write_rows(Database& database, const std::vector<Record>& records) {
  for (const Record& record : records) {
    if (auto written = write_row(database, record); !written) return written;
  }
  return {};
}

// `put` takes an id and a record, and `drop` an id.
template <typename Record>
Result<void> write_kept(Database& database, const std::vector<Kept<Record>>& changes,
                        const char* put, const char* drop) {
  for (const Kept<Record>& kept : changes) {
    Result<void> written = kept.record ? database.run(put, {kept.id, codec::encode(*kept.record)})
                                       : database.run(drop, {kept.id});
    if (!written) return written;
  }
  return {};
}

Result<void> write_registers(Database& database, const Records& records) {
  return write_kept(database, records.reservations, "REPLACE INTO reservations VALUES (?1, ?2)",
                    "DELETE FROM reservations WHERE id = ?1")
      .and_then([&] {
        return write_kept(database, records.balances, "REPLACE INTO balances VALUES (?1, ?2)",
                          "DELETE FROM balances WHERE id = ?1");
      })
      .and_then([&] {
        return write_kept(database, records.messages, "REPLACE INTO messages VALUES (?1, ?2)",
                          "DELETE FROM messages WHERE id = ?1");
      });
}

// The highest id is nearly always a job's own, which spares the counters' page.
Result<void> write_last_job(Database& database, JobId id) {
  const Result<JobId> stored = last_job(database);
  if (!stored) return pass_on(stored);
  if (id <= *stored) return {};
  return database.run("UPDATE counters SET last_job = ?1", {column(id)});
}

}  // namespace

Result<void> write_batch(Database& database, const Batch& batch) {
  return write_rows(database, batch.records.jobs)
      .and_then([&] { return write_rows(database, batch.records.bookings); })
      .and_then([&] { return write_rows(database, batch.records.nodes); })
      .and_then([&] { return write_rows(database, batch.records.audit); })
      .and_then([&] { return write_runs(database, batch.records); })
      .and_then([&] { return write_registers(database, batch.records); })
      .and_then([&] {
        return write_kept(database, batch.machines, "REPLACE INTO machines VALUES (?1, ?2)",
                          "DELETE FROM machines WHERE id = ?1");
      })
      .and_then([&] { return write_rows(database, batch.payloads); })
      .and_then([&] { return write_last_job(database, batch.records.last_job); });
}

Result<JobId> last_job(Database& database) {
  const auto id = database.integer(
      "SELECT max(last_job, coalesce((SELECT max(id) FROM jobs), 0)) FROM counters");
  if (!id) return pass_on(id);
  return static_cast<JobId>(*id);
}

}  // namespace rota::store
