// The layouts of squeue and sinfo: `-o '%.18i %9P'` by letters, and `-O jobid:.18,partition` by
// names.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/result.h"

namespace rota::compat::listing {

// What sets a field apart. They add up.
inline constexpr unsigned kUncut = 1U << 0U;  // Aligned to the right, it may exceed its width.
inline constexpr unsigned kHosts = 1U << 1U;  // Likewise, and so may its heading, but no (Reason).
inline constexpr unsigned kStarred = 1U << 2U;  // Cutting keeps a final `*`.
inline constexpr unsigned kByBytes = 1U << 3U;  // It sorts a10 before a2.
inline constexpr unsigned kPrivate = 1U << 4U;  // A redacted view lacks it.
inline constexpr unsigned kSplits = 1U << 5U;   // Nodes that differ in it get lines of their own.
inline constexpr unsigned kSplitsIfExact = 1U << 6U;

struct FieldLabel {
  char letter = 0;         // 0 if it has none.
  std::string_view names;  // Its name and older ones, between spaces. Empty if it has none.
  std::string_view heading;
  unsigned traits = 0;

  bool has(unsigned trait) const { return (traits & trait) != 0; }
  std::string_view name() const { return names.substr(0, names.find(' ')); }
};

template <typename Row>
struct Field : FieldLabel {
  std::string (*value)(const Row&) = nullptr;
  std::int64_t (*rank)(const Row&) = nullptr;  // To sort by, where the text would not do.
  std::string_view unset;                      // What is printed if `value` is null or gives "".

  std::string text(const Row& row) const {
    std::string found = value == nullptr ? "" : value(row);
    if (found.empty()) found = unset;
    return found;
  }
};

// All the fields of one kind of row.
struct Catalog {
  std::string_view program;
  std::string_view noun;  // "job step".
  std::string_view all;   // What %all stands for.
  std::vector<const FieldLabel*> fields;

  template <typename Row>
  void add(std::span<const Field<Row>> table) {
    for (const Field<Row>& field : table) fields.push_back(&field);
  }
  // Null if there is none. Names are in any case.
  const FieldLabel* find(char letter) const;
  const FieldLabel* find(std::string_view name) const;
  // For --helpformat and --helpFormat.
  std::string letters_text() const;
  std::string names_text() const;
};

// `label` must be from a catalog of such rows.
template <typename Row>
const Field<Row>& field_of(const FieldLabel& label) {
  return static_cast<const Field<Row>&>(label);
}

struct Column {
  const FieldLabel* field = nullptr;
  std::size_t width = 0;  // 0 is as wide as the value.
  bool right = false;
  std::string suffix;
};

class Layout {
 public:
  // As in Slurm, an unknown field is reported and the listing goes on. Only a width fails.
  static Result<Layout> by_letters(std::string_view text, const Catalog& catalog);
  static Result<Layout> by_names(std::string_view text, const Catalog& catalog);

  const std::vector<Column>& columns() const { return columns_; }
  bool shows(std::string_view name) const;

  // Both end with a line end. `text_of` gives the text of a FieldLabel.
  std::string heading() const;
  template <typename Text>
  void append_row(const Text& text_of, std::string& out) const {
    out += prefix_;
    for (const Column& column : columns_) {
      append_cell(column, column.field->traits, text_of(*column.field), out);
    }
    out += '\n';
  }

 private:
  static void append_cell(const Column& column, unsigned traits, std::string_view value,
                          std::string& out);

  std::string prefix_;
  std::vector<Column> columns_;
};

}  // namespace rota::compat::listing
