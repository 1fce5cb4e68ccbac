// Replica: a store as rows, for keeping copies of it alike. It covers every table without knowing
// what the rows mean, so a new table is copied too. Writing the same rows twice does no harm.
//
// It adds two tables: the copy's position, which is its own, and the files that all heads share.
// The caller makes the transactions.
#pragma once

#include <map>
#include <set>

#include "store/sqlite.h"

namespace rota::store {

using Cell = std::variant<Nullable, std::string>;

struct RowImage {
  RowName name;
  std::vector<Cell> cells;  // None if the row is deleted.
  ROTA_FIELDS(name, cells)
};

// The rows of a table whose ids differ only in their last bits. Old jobs' pages never change.
struct PageName {
  static constexpr int kBits = 9;
  static PageName of(const RowName& row) { return {row.table, row.id >> kBits}; }
  std::int64_t first() const { return number << kBits; }
  std::int64_t last() const { return ((number + 1) << kBits) - 1; }

  std::string table;
  std::int64_t number = 0;
  auto operator<=>(const PageName&) const = default;
};

inline constexpr const char* kJobsTable = "jobs";
inline constexpr const char* kPayloadsTable = "payloads";  // With the ids of their jobs.
inline constexpr const char* kRunsTable = "runs";          // Likewise.
inline constexpr const char* kSharedFilesTable = "shared_files";

struct Page {
  std::vector<RowImage> rows;
  std::vector<std::int64_t> large;  // The ids of rows that are too large to travel with the others.
  ROTA_FIELDS(rows, large)
};

struct Position {
  std::string generation;  // Names one unbroken series of commits.
  std::uint64_t commits = 0;
  std::int64_t revision = 0;  // etcd's, at the last of those.
  bool whole = false;         // False while pages of different ages are mixed.
  ROTA_FIELDS(generation, commits, revision, whole)
};

enum class SharedFile : std::uint8_t { Configuration, AuthorityKey, AuthorityCertificate, Roster };

class Replica {
 public:
  explicit Replica(Database& database) : database_(database) {}
  Database& database() { return database_; }

  Result<void> add_tables();
  Result<void> drop_tables();

  Result<Position> position();
  Result<void> set_position(const Position& position);
  Result<std::string> file(SharedFile name);
  Result<void> set_file(SharedFile name, const std::string& content);

  // Each row once, without those of the position.
  Result<std::vector<RowImage>> read_rows(std::vector<RowName> names);
  Result<void> write_rows(const std::vector<RowImage>& rows);

  // Those that have rows.
  Result<std::vector<PageName>> pages();
  Result<Page> read_page(const PageName& name);
  // Deletes the rows that `page` lacks. With `keep_history`, ended jobs, runs and payloads stay.
  Result<void> write_page(const PageName& name, const Page& page, bool keep_history);
  // The numbers of the pages with a job that has not ended, or with the array of such a task.
  Result<std::set<std::int64_t>> pages_in_use();

 private:
  struct Statements {
    std::size_t columns = 0;
    std::string read, write, remove, sizes, next;
  };

  Result<void> learn_tables();
  Result<const Statements*> statements(const std::string& table);
  Result<void> write_row(const RowImage& row);
  // Of each row in the page, by id.
  Result<std::map<std::int64_t, std::int64_t>> sizes(const PageName& name);
  Result<void> prune_page(const PageName& name, const std::set<std::int64_t>& kept,
                          bool keep_history);

  Database& database_;
  std::map<std::string, Statements> tables_;
};

}  // namespace rota::store
