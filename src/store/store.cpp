#include "store/store.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <unordered_map>

#include "model/file_system.h"
#include "store/columns.h"
#include "store/schema.h"
#include "store/write.h"

namespace rota::store {
namespace {

// Jobs' environments hold secrets. SQLite gives its other files the mode of this one.
Result<void> make_private_file(const std::string& path) {
  const int file = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0 && errno != EEXIST) return fail_errno("cannot make the store " + path);
  if (file >= 0) ::close(file);
  return {};
}

template <typename Record, typename Wanted>
Result<std::optional<Record>> find_first(Database& database, const char* sql, Parameters parameters,
                                         Wanted wanted) {
  std::optional<Record> found;
  const Result<void> searched =
      for_each_record<Record>(database, sql, parameters, [&](std::int64_t /*id*/, Record record) {
        if (!wanted(record)) return Next::Continue;
        found = std::move(record);
        return Next::Stop;
      });
  if (!searched) return pass_on(searched);
  return found;
}

constexpr auto kAny = [](const auto& /*record*/) { return true; };

Result<void> load_nodes(Database& database, Records& records) {
  return for_each_record<Node>(database, "SELECT id, record FROM nodes ORDER BY id", {},
                               [&records](std::int64_t /*id*/, Node node) {
                                 records.nodes.push_back(std::move(node));
                                 return Next::Continue;
                               });
}

Result<void> load_bookings(Database& database, Records& records) {
  return for_each_record<Booking>(
      database, "SELECT job, record FROM bookings ORDER BY job", {},
      [&records](std::int64_t job, Booking booking) {
        records.bookings.push_back({static_cast<JobId>(job), std::move(booking)});
        return Next::Continue;
      });
}

template <typename Record>
Result<void> load_kept(Database& database, const char* sql, std::vector<Kept<Record>>& all) {
  return for_each_record<Record>(database, sql, {}, [&all](std::int64_t id, Record record) {
    all.push_back({id, std::move(record)});
    return Next::Continue;
  });
}

Result<void> load_registers(Database& database, Records& records) {
  return load_kept(database, "SELECT id, record FROM reservations", records.reservations)
      .and_then(
          [&] { return load_kept(database, "SELECT id, record FROM balances", records.balances); })
      .and_then(
          [&] { return load_kept(database, "SELECT id, record FROM messages", records.messages); });
}

Result<void> load_live_jobs(Database& database, Records& records) {
  std::unordered_map<JobId, std::shared_ptr<const JobSpec>> array_specs;
  return for_each_record<Job>(
      database,
      "SELECT id, record FROM jobs INDEXED BY jobs_by_end WHERE ended IS NULL ORDER BY id", {},
      [&](std::int64_t /*id*/, Job job) {
        if (job.array) array_specs[job.id] = job.spec;
        const auto shared = array_specs.find(job.payload_id());
        if (shared != array_specs.end() && *shared->second == *job.spec) job.spec = shared->second;
        records.jobs.push_back(std::move(job));
        return Next::Continue;
      });
}

}  // namespace

struct Store::Connection {
  Database database;
};

Store::Store(std::unique_ptr<Connection> connection) : connection_(std::move(connection)) {}
Store::Store(Store&& other) noexcept = default;
Store& Store::operator=(Store&& other) noexcept = default;
Store::~Store() = default;

const std::string& Store::path() const { return connection_->database.path(); }

Database& Store::database() { return connection_->database; }

Result<Store> Store::open(const std::string& path) {
  if (const auto kind = network_file_system(path)) {
    return fail(
        ErrorKind::System,
        "the store {} would be on {}, where SQLite is not safe; use a folder on a local disk", path,
        *kind);
  }
  Result<Database> database =
      make_private_file(path).and_then([&] { return Database::open(path); });
  if (!database) return pass_on(database);
  if (const auto ready = prepare_for_writing(*database); !ready) return pass_on(ready);
  return Store{std::make_unique<Connection>(Connection{std::move(*database)})};
}

Result<Store> Store::open_reader(const std::string& path) {
  Result<Database> database = Database::open(path);
  if (!database) return pass_on(database);
  if (const auto ready = prepare_for_reading(*database); !ready) return pass_on(ready);
  return Store{std::make_unique<Connection>(Connection{std::move(*database)})};
}

Result<Epoch> Store::next_epoch() {
  Database& database = connection_->database;
  return database
      .write([&database] { return database.run("UPDATE counters SET epoch = epoch + 1"); })
      .and_then([&database] { return database.integer("SELECT epoch FROM counters"); })
      .map([](std::int64_t epoch) { return static_cast<Epoch>(epoch); });
}

Result<Records> Store::load() {
  Database& database = connection_->database;
  Records records;
  const Result<void> loaded = database.read([&] {
    return load_nodes(database, records)
        .and_then([&] { return load_bookings(database, records); })
        .and_then([&] { return load_live_jobs(database, records); })
        .and_then([&] { return load_registers(database, records); })
        .and_then([&] { return last_job(database); })
        .map([&records](JobId id) { records.last_job = id; });
  });
  if (!loaded) return pass_on(loaded);
  return records;
}

Result<std::vector<Kept<StoredMachine>>> Store::load_machines() {
  std::vector<Kept<StoredMachine>> machines;
  return load_kept(connection_->database, "SELECT id, record FROM machines", machines)
      .map([&machines] { return std::move(machines); });
}

Result<void> Store::commit(const Batch& batch) {
  Database& database = connection_->database;
  return database.write([&] { return write_batch(database, batch); });
}

Result<std::optional<Job>> Store::find_job(JobId id) {
  return find_first<Job>(connection_->database, "SELECT id, record FROM jobs WHERE id = ?1",
                         {column(id)}, kAny);
}

Result<std::optional<Job>> Store::find_task(ArrayTask task) {
  return find_first<Job>(
      connection_->database,
      "SELECT id, record FROM jobs WHERE array = ?1 AND task = ?2 ORDER BY id DESC",
      {column(task.array), task.index}, kAny);
}

Result<std::optional<Job>> Store::find_submission(UserId owner, const std::string& key) {
  return find_first<Job>(
      connection_->database, "SELECT id, record FROM jobs WHERE key_hash = ?1 AND owner = ?2",
      {key_hash(key), column(owner)}, [&key](const Job& job) { return job.key == key; });
}

Result<std::optional<Payload>> Store::find_payload(JobId id) {
  return find_first<Payload>(connection_->database,
                             "SELECT job, record FROM payloads WHERE job = ?1", {column(id)}, kAny);
}

Result<void> Store::touch_payloads(const std::vector<JobId>& ids) {
  Database& database = connection_->database;
  return database.read([&] {
    Result<void> result;
    for (auto id = ids.begin(); result && id != ids.end(); ++id) {
      result = database.for_each("SELECT record FROM payloads WHERE job = ?1", {column(*id)},
                                 [](Row /*row*/) -> Result<Next> { return Next::Stop; });
    }
    return result;
  });
}

Result<std::vector<AuditEntry>> Store::find_audit(std::uint32_t count) {
  std::vector<AuditEntry> entries;
  return for_each_record<AuditEntry>(
             connection_->database,
             "SELECT * FROM (SELECT id, record FROM audit ORDER BY id DESC LIMIT ?1) ORDER BY id",
             {count},
             [&entries](std::int64_t /*id*/, AuditEntry entry) {
               entries.push_back(std::move(entry));
               return Next::Continue;
             })
      .map([&entries] { return std::move(entries); });
}

Result<void> Store::drop_payloads_before(Time time) {
  // Newer payloads are most of the store, so only those below a job that ended about then are read.
  // A requeued task needs the payload of its array, whatever state that is in.
  Database& database = connection_->database;
  return database.write([&] {
    return database.run(
        "DELETE FROM payloads WHERE job <= (SELECT max(id) FROM (SELECT id FROM jobs "
        "INDEXED BY jobs_by_end WHERE ended < ?1 ORDER BY ended DESC LIMIT 10000)) "
        "AND (SELECT ended FROM jobs WHERE id = payloads.job) < ?1 "
        "AND NOT EXISTS (SELECT 1 FROM jobs INDEXED BY jobs_by_task "
        "WHERE array = payloads.job AND ended IS NULL)",
        {column(time)});
  });
}

}  // namespace rota::store
