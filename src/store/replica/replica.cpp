#include "store/replica/replica.h"

#include <algorithm>
#include <array>

#include "model/codec.h"
#include "model/text.h"

namespace rota::store {
namespace {

constexpr std::int64_t kLargeRowBytes = std::int64_t{64} << 10U;
constexpr std::string_view kPositionTable = "replica";

Parameter as_parameter(const Cell& cell) {
  if (const auto* bytes = std::get_if<std::string>(&cell)) return std::string_view{*bytes};
  return std::get<Nullable>(cell);
}

Cell as_cell(const Parameter& value) {
  if (const auto* bytes = std::get_if<std::string_view>(&value)) return std::string{*bytes};
  return std::get<Nullable>(value);
}

Result<Next> skip_row(Row /*row*/) { return Next::Continue; }

Result<std::string> first_blob(Database& database, const char* sql, Parameters parameters) {
  std::string blob;
  return database
      .for_each(sql, parameters,
                [&blob](Row row) {
                  blob = row.bytes(0);
                  return Next::Stop;
                })
      .map([&blob] { return std::move(blob); });
}

}  // namespace

Result<void> Replica::add_tables() {
  tables_.clear();
  return database_.run_script(
      "CREATE TABLE IF NOT EXISTS replica (id INTEGER PRIMARY KEY, record BLOB NOT NULL);"
      "CREATE TABLE IF NOT EXISTS shared_files (id INTEGER PRIMARY KEY, record BLOB NOT NULL);");
}

Result<void> Replica::drop_tables() {
  tables_.clear();
  return database_.run_script("DROP TABLE IF EXISTS replica; DROP TABLE IF EXISTS shared_files;");
}

Result<Position> Replica::position() {
  const Result<std::string> record = first_blob(database_, "SELECT record FROM replica", {});
  if (!record) return pass_on(record);
  return record->empty() ? Position{} : codec::decode<Position>(*record);
}

Result<void> Replica::set_position(const Position& position) {
  return database_.run("REPLACE INTO replica VALUES (1, ?1)", {codec::encode(position)});
}

Result<std::string> Replica::file(SharedFile name) {
  return first_blob(database_, "SELECT record FROM shared_files WHERE id = ?1",
                    {Nullable{static_cast<std::int64_t>(name)}});
}

Result<void> Replica::set_file(SharedFile name, const std::string& content) {
  return database_.run("REPLACE INTO shared_files VALUES (?1, ?2)",
                       {Nullable{static_cast<std::int64_t>(name)}, content});
}

Result<void> Replica::learn_tables() {
  if (!tables_.empty()) return {};
  std::map<std::string, std::vector<std::string>> columns;
  Result<void> listed = database_.for_each(
      "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
      "WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' ORDER BY t.name, c.cid",
      {}, [&columns](Row row) {
        columns[std::string{row.bytes(0)}].push_back(compose("\"{}\"", row.bytes(1)));
        return Next::Continue;
      });
  if (!listed) return listed;
  for (const auto& [table, names] : columns) {
    if (table == kPositionTable) continue;
    const std::vector<std::string> marks(names.size(), "?");
    tables_[table] = {
        .columns = names.size(),
        .read = compose("SELECT * FROM {} WHERE rowid = ?", table),
        .write = compose("REPLACE INTO {} (rowid, {}) VALUES (?, {})", table, join(names, ", "),
                         join(marks, ", ")),
        .remove = compose("DELETE FROM {} WHERE rowid = ?", table),
        .sizes = compose("SELECT rowid, ifnull(length({}), 0) FROM {} WHERE rowid BETWEEN ? AND ?",
                         join(names, "), 0) + ifnull(length("), table),
        .next = compose("SELECT rowid FROM {} WHERE rowid > ? ORDER BY rowid LIMIT 1", table)};
  }
  return {};
}

Result<const Replica::Statements*> Replica::statements(const std::string& table) {
  if (const Result<void> learnt = learn_tables(); !learnt) return pass_on(learnt);
  const auto found = tables_.find(table);
  if (found != tables_.end()) return &found->second;
  return fail(ErrorKind::System,
              "the store has no table {}; install the same release on every head",
              in_quotes(table));
}

Result<std::vector<RowImage>> Replica::read_rows(std::vector<RowName> names) {
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  std::vector<RowImage> rows;
  for (RowName& name : names) {
    if (name.table == kPositionTable) continue;
    const Result<const Statements*> sql = statements(name.table);
    if (!sql) return pass_on(sql);
    RowImage& image = rows.emplace_back(RowImage{std::move(name)});
    const std::array<Parameter, 1> id{Nullable{image.name.id}};
    const Result<void> read = database_.for_each_of((*sql)->read, id, [&image](Row row) {
      for (int i = 0; i < row.size(); ++i) image.cells.push_back(as_cell(row.value(i)));
      return Next::Stop;
    });
    if (!read) return pass_on(read);
  }
  return rows;
}

Result<void> Replica::write_row(const RowImage& row) {
  const Result<const Statements*> sql = statements(row.name.table);
  if (!sql) return pass_on(sql);
  if (!row.cells.empty() && row.cells.size() != (*sql)->columns) {
    return fail(ErrorKind::System,
                "the store's table {} has other columns; install the same release on every head",
                row.name.table);
  }
  std::vector<Parameter> values{Nullable{row.name.id}};
  for (const Cell& cell : row.cells) values.push_back(as_parameter(cell));
  return database_.for_each_of(row.cells.empty() ? (*sql)->remove : (*sql)->write, values,
                               skip_row);
}

Result<void> Replica::write_rows(const std::vector<RowImage>& rows) {
  for (const RowImage& row : rows) {
    if (Result<void> written = write_row(row); !written) return written;
  }
  return {};
}

Result<std::vector<PageName>> Replica::pages() {
  if (const Result<void> learnt = learn_tables(); !learnt) return pass_on(learnt);
  std::vector<PageName> found;
  for (const auto& entry : tables_) {
    for (Nullable after = -1; after;) {
      const std::array<Parameter, 1> bound{std::exchange(after, std::nullopt)};
      const Result<void> read = database_.for_each_of(entry.second.next, bound, [&](Row row) {
        after = found.emplace_back(PageName::of({entry.first, row.integer(0)})).last();
        return Next::Stop;
      });
      if (!read) return pass_on(read);
    }
  }
  return found;
}

Result<std::map<std::int64_t, std::int64_t>> Replica::sizes(const PageName& name) {
  const Result<const Statements*> sql = statements(name.table);
  if (!sql) return pass_on(sql);
  std::map<std::int64_t, std::int64_t> found;
  const std::array<Parameter, 2> bounds{Nullable{name.first()}, Nullable{name.last()}};
  return database_
      .for_each_of((*sql)->sizes, bounds,
                   [&found](Row row) {
                     found[row.integer(0)] = row.integer(1);
                     return Next::Continue;
                   })
      .map([&found] { return std::move(found); });
}

Result<Page> Replica::read_page(const PageName& name) {
  const auto present = sizes(name);
  if (!present) return pass_on(present);
  Page page;
  std::vector<RowName> small;
  for (const auto& [id, bytes] : *present) {
    bytes > kLargeRowBytes ? page.large.push_back(id) : small.push_back({name.table, id});
  }
  return read_rows(std::move(small)).map([&page](std::vector<RowImage> rows) {
    page.rows = std::move(rows);
    return std::move(page);
  });
}

Result<void> Replica::prune_page(const PageName& name, const std::set<std::int64_t>& kept,
                                 bool keep_history) {
  if (keep_history && (name.table == kPayloadsTable || name.table == kRunsTable)) return {};
  const auto present = sizes(name);
  if (!present) return pass_on(present);
  for (const auto& [id, bytes] : *present) {
    if (kept.contains(id)) continue;
    Result<void> removed =
        keep_history && name.table == kJobsTable
            ? database_.run("DELETE FROM jobs WHERE id = ?1 AND ended IS NULL", {id})
            : write_row({{name.table, id}});
    if (!removed) return removed;
  }
  return {};
}

Result<void> Replica::write_page(const PageName& name, const Page& page, bool keep_history) {
  std::set<std::int64_t> kept(page.large.begin(), page.large.end());
  for (const RowImage& row : page.rows) kept.insert(row.name.id);
  return prune_page(name, kept, keep_history).and_then([&] { return write_rows(page.rows); });
}

Result<std::set<std::int64_t>> Replica::pages_in_use() {
  std::set<std::int64_t> numbers;
  return database_
      .for_each("SELECT id, ifnull(array, id) FROM jobs WHERE ended IS NULL", {},
                [&numbers](Row row) {
                  numbers.insert(row.integer(0) >> PageName::kBits);
                  numbers.insert(row.integer(1) >> PageName::kBits);
                  return Next::Continue;
                })
      .map([&numbers] { return std::move(numbers); });
}

}  // namespace rota::store
