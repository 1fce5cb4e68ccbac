// A thin wrapper of SQLite: a connection, its prepared statements, and failures as values.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

#include "model/result.h"

struct sqlite3;
struct sqlite3_stmt;

namespace rota::store {

using Nullable = std::optional<std::int64_t>;
// The value of ?1, ?2, ...: an integer, NULL or a blob.
using Parameter = std::variant<Nullable, std::string_view>;
using Parameters = std::initializer_list<Parameter>;

// Valid only inside the visitor that receives it.
class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
  std::int64_t integer(int column) const;
  std::string_view bytes(int column) const;
  int size() const;
  // Text counts as a blob.
  Parameter value(int column) const;

 private:
  sqlite3_stmt* statement_;
};

enum class Next : std::uint8_t { Continue, Stop };
using RowVisitor = std::function<Result<Next>(Row)>;

struct RowName {
  std::string table;
  std::int64_t id = 0;
  auto operator<=>(const RowName&) const = default;
  ROTA_FIELDS(table, id)
};

// Stands between a write and its COMMIT: it hears which rows changed, and calls `commit` or fails.
using Witness = std::function<Result<void>(std::vector<RowName> changed,
                                           const std::function<Result<void>()>& commit)>;

// `sql` is always a string constant: it is prepared once, and found again by its address.
class Database {
 public:
  // The file must exist.
  static Result<Database> open(const std::string& path);

  // Several statements, without parameters.
  Result<void> run_script(const std::string& script);
  Result<void> run(const char* sql, Parameters parameters = {});
  Result<void> for_each(const char* sql, Parameters parameters, const RowVisitor& visit);
  // For a statement that was put together at run time.
  Result<void> for_each_of(const std::string& sql, std::span<const Parameter> parameters,
                           const RowVisitor& visit);
  // The first column of the first row; 0 if there is none.
  Result<std::int64_t> integer(const char* sql);
  // How many rows the last statement wrote.
  int changed_rows() const;

  // Commits if `work` succeeds, and otherwise rolls back.
  Result<void> write(const std::function<Result<void>()>& work);
  // `work` sees one state of the store.
  Result<void> read(const std::function<Result<void>()>& work);

  // Only what goes through write() is witnessed, and only in tables that have a rowid.
  void set_witness(Witness witness);

  // Closing normally copies the write-ahead log into the file.
  void leave_untouched_on_close();
  const std::string& path() const { return path_; }
  Failure damaged(std::string_view detail) const;

 private:
  struct Release {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  struct Watch {
    Witness witness;
    std::vector<RowName> changed;
  };

  Result<void> query(const char* sql, std::span<const Parameter> parameters,
                     const RowVisitor& visit);
  Result<void> commit();
  Result<sqlite3_stmt*> prepared(const char* sql);
  Result<void> step_through(sqlite3_stmt* statement, const RowVisitor& visit) const;
  Result<void> transaction(const char* begin, const std::function<Result<void>()>& work);
  Failure failure() const;

  std::string path_;
  std::unique_ptr<Watch> watch_;
  std::unordered_set<std::string> texts_;  // Gives for_each_of() its lasting addresses.
  std::unique_ptr<sqlite3, Release> connection_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, Release>> statements_;
};

}  // namespace rota::store
