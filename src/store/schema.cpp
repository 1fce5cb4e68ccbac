#include "store/schema.h"

namespace rota::store {
namespace {

constexpr std::int64_t kApplicationId = 0x526F7461;  // "Rota".
// Past 64 MiB, reading every page would hold up a restart. Damage is then reported when it is met.
constexpr std::int64_t kMostPagesToCheck = 16384;

// Times are milliseconds since 1970.
constexpr const char* kTables = R"(
CREATE TABLE counters (
  epoch INTEGER NOT NULL,
  last_job INTEGER NOT NULL,
  archived_until INTEGER NOT NULL
);
INSERT INTO counters VALUES (0, 0, 0);
CREATE TABLE nodes (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE bookings (job INTEGER PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE payloads (job INTEGER PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE audit (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE reservations (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE balances (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE messages (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE jobs (
  id INTEGER PRIMARY KEY,
  ended INTEGER,
  submitted INTEGER NOT NULL,
  owner INTEGER NOT NULL,
  key_hash INTEGER,
  array INTEGER,
  task INTEGER,
  record BLOB NOT NULL
);
CREATE INDEX jobs_by_end ON jobs (ended);
CREATE INDEX jobs_by_key ON jobs (key_hash) WHERE key_hash IS NOT NULL;
CREATE INDEX jobs_by_task ON jobs (array, task) WHERE array IS NOT NULL;
CREATE TABLE runs (
  job INTEGER PRIMARY KEY,
  ended INTEGER NOT NULL,
  began INTEGER NOT NULL,
  record BLOB NOT NULL
);
CREATE INDEX runs_by_end ON runs (ended, began);
)";

// A store in this format may lack these, and gets them when it is opened.
constexpr const char* kOptionalTables =
    "CREATE TABLE IF NOT EXISTS machines (id INTEGER PRIMARY KEY, record BLOB NOT NULL);";

// Debian's default for secure_delete would write every freed page once more.
constexpr const char* kWriterSettings = R"(
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA secure_delete = FAST;
PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -4096;
PRAGMA journal_size_limit = 67108864;
)";

enum class Content : std::uint8_t { Nothing, Store };

Result<Content> identify(Database& database) {
  const auto tables = database.integer("SELECT count(*) FROM sqlite_master");
  if (!tables) return pass_on(tables);
  const auto application = database.integer("PRAGMA application_id");
  if (!application) return pass_on(application);
  const auto version = database.integer("PRAGMA user_version");
  if (!version) return pass_on(version);

  if (*tables == 0 && *application == 0 && *version == 0) return Content::Nothing;
  if (*application != kApplicationId) {
    return fail(ErrorKind::System, "{} is another program's database; choose another folder",
                database.path());
  }
  if (*version > kFormatVersion) {
    return fail(ErrorKind::System,
                "the store {} is in format {}, and this release reads only format {}; use the "
                "newer release of Rota that wrote it",
                database.path(), *version, kFormatVersion);
  }
  if (*version < 1) return database.damaged("it has no format version");
  return Content::Store;
}

Result<void> check_pages(Database& database) {
  const auto pages = database.integer("PRAGMA page_count");
  if (!pages) return pass_on(pages);
  if (*pages > kMostPagesToCheck) return {};
  return database.for_each("PRAGMA quick_check(1)", {}, [&database](Row row) -> Result<Next> {
    const std::string_view finding = row.bytes(0);
    if (finding == "ok") return Next::Stop;
    return database.damaged(finding.substr(finding.rfind('\n') + 1));
  });
}

Result<void> make_tables(Database& database) {
  return database.write([&database] {
    return database.run_script(compose("{}{} PRAGMA application_id = {}; PRAGMA user_version = {};",
                                       kTables, kOptionalTables, kApplicationId, kFormatVersion));
  });
}

}  // namespace

Result<void> prepare_for_writing(Database& database) {
  const Result<Content> content = identify(database);
  Result<void> sound = content ? check_pages(database) : pass_on(content);
  if (!sound) {
    database.leave_untouched_on_close();
    return sound;
  }
  if (*content == Content::Nothing) {
    // An empty file needs no journal for the change to WAL mode, which saves three syncs.
    if (auto set = database.run_script("PRAGMA journal_mode = MEMORY"); !set) return set;
  }
  if (auto set = database.run_script(kWriterSettings); !set) return set;
  return *content == Content::Nothing ? make_tables(database)
                                      : database.run_script(kOptionalTables);
}

Result<void> prepare_for_reading(Database& database) {
  const Result<Content> content = identify(database);
  if (!content) return pass_on(content);
  if (*content == Content::Nothing) return database.damaged("it has no tables");
  return database.run_script("PRAGMA query_only = ON; PRAGMA temp_store = MEMORY;");
}

}  // namespace rota::store
