#include "store/sqlite.h"

#include <sqlite3.h>

#include <system_error>
#include <utility>

namespace rota::store {
namespace {

constexpr int kBusyMilliseconds = 5000;

int bind_parameter(sqlite3_stmt* statement, int position, const Parameter& parameter) {
  if (const auto* bytes = std::get_if<std::string_view>(&parameter)) {
    return sqlite3_bind_blob64(statement, position, bytes->data(), bytes->size(), SQLITE_STATIC);
  }
  const auto& integer = std::get<Nullable>(parameter);
  return integer ? sqlite3_bind_int64(statement, position, *integer)
                 : sqlite3_bind_null(statement, position);
}

}  // namespace

std::int64_t Row::integer(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Row::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

int Row::size() const { return sqlite3_column_count(statement_); }

Parameter Row::value(int column) const {
  const int type = sqlite3_column_type(statement_, column);
  if (type == SQLITE_NULL) return Nullable{};
  if (type == SQLITE_INTEGER) return Nullable{integer(column)};
  return bytes(column);
}

void Database::Release::operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }

void Database::Release::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Result<Database> Database::open(const std::string& path) {
  Database database;
  database.path_ = path;
  sqlite3* connection = nullptr;
  const int status = sqlite3_open_v2(path.c_str(), &connection,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  database.connection_.reset(connection);
  if (status != SQLITE_OK) return database.failure();
  sqlite3_busy_timeout(connection, kBusyMilliseconds);
  return database;
}

Result<void> Database::run_script(const std::string& script) {
  if (sqlite3_exec(connection_.get(), script.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    return failure();
  }
  return {};
}

Result<void> Database::run(const char* sql, Parameters parameters) {
  return for_each(sql, parameters, [](Row /*row*/) { return Next::Continue; });
}

Result<void> Database::for_each(const char* sql, Parameters parameters, const RowVisitor& visit) {
  return query(sql, parameters, visit);
}

Result<void> Database::for_each_of(const std::string& sql, std::span<const Parameter> parameters,
                                   const RowVisitor& visit) {
  return query(texts_.insert(sql).first->c_str(), parameters, visit);
}

Result<void> Database::query(const char* sql, std::span<const Parameter> parameters,
                             const RowVisitor& visit) {
  const Result<sqlite3_stmt*> statement = prepared(sql);
  if (!statement) return pass_on(statement);
  int position = 0;
  for (const Parameter& parameter : parameters) {
    if (bind_parameter(*statement, ++position, parameter) != SQLITE_OK) return failure();
  }
  Result<void> result = step_through(*statement, visit);
  sqlite3_reset(*statement);
  return result;
}

Result<std::int64_t> Database::integer(const char* sql) {
  std::int64_t value = 0;
  const Result<void> found = for_each(sql, {}, [&value](Row row) {
    value = row.integer(0);
    return Next::Stop;
  });
  if (!found) return pass_on(found);
  return value;
}

int Database::changed_rows() const { return sqlite3_changes(connection_.get()); }

Result<void> Database::write(const std::function<Result<void>()>& work) {
  return transaction("BEGIN IMMEDIATE", work);
}

Result<void> Database::read(const std::function<Result<void>()>& work) {
  return transaction("BEGIN", work);
}

void Database::set_witness(Witness witness) {
  watch_ = std::make_unique<Watch>(Watch{std::move(witness)});
  const auto note = [](void* watch, int /*operation*/, const char* /*database*/, const char* table,
                       sqlite3_int64 id) {
    static_cast<Watch*>(watch)->changed.push_back({table, id});
  };
  sqlite3_update_hook(connection_.get(), note, watch_.get());
}

Result<void> Database::commit() {
  if (!watch_ || watch_->changed.empty()) return run("COMMIT");
  return watch_->witness(std::exchange(watch_->changed, {}), [this] { return run("COMMIT"); });
}

void Database::leave_untouched_on_close() {
  sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

Failure Database::damaged(std::string_view detail) const {
  return fail(ErrorKind::System,
              "the store {} is damaged ({}); nothing was changed. Restore it with `rota backup "
              "--restore FILE`",
              path_, detail);
}

Result<sqlite3_stmt*> Database::prepared(const char* sql) {
  auto& kept = statements_[sql];
  if (!kept) {
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v3(connection_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &statement,
                           nullptr) != SQLITE_OK) {
      return failure();
    }
    kept.reset(statement);
  }
  return kept.get();
}

Result<void> Database::step_through(sqlite3_stmt* statement, const RowVisitor& visit) const {
  while (true) {
    const int status = sqlite3_step(statement);
    if (status == SQLITE_DONE) return {};
    if (status != SQLITE_ROW) return failure();
    const Result<Next> next = visit(Row{statement});
    if (!next) return pass_on(next);
    if (*next == Next::Stop) return {};
  }
}

Result<void> Database::transaction(const char* begin, const std::function<Result<void>()>& work) {
  Result<void> result = run(begin).and_then(work).and_then([this] { return commit(); });
  if (watch_) watch_->changed.clear();
  // Some failures end the transaction by themselves.
  if (sqlite3_get_autocommit(connection_.get()) == 0) (void)run("ROLLBACK");
  return result;
}

Failure Database::failure() const {
  const int code = sqlite3_errcode(connection_.get());
  std::string reason = sqlite3_errmsg(connection_.get());
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) return damaged(reason);
  const int number = sqlite3_system_errno(connection_.get());
  if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && number != 0) {
    reason += compose(" ({})", std::generic_category().message(number));
  }
  return fail(ErrorKind::System, "cannot use the store {}: {}", path_, reason);
}

}  // namespace rota::store
