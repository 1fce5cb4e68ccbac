// The lines of a listing, in the order that --sort gives.
//
// A row becomes a line and a key as it arrives, so that a long queue is never in memory as views.
// Keys are compared byte by byte; equal ones stay in the order of their arrival.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "compat/listing/layout.h"

namespace rota::compat::listing {

struct SortTerm {
  const FieldLabel* field = nullptr;
  bool descending = false;
  bool as_configured = false;  // #P: by the field's rank.
};

// P,t,-p. A field is a letter or a name.
Result<std::vector<SortTerm>> parse_order(std::string_view text, const Catalog& catalog);

class SortedLines {
 public:
  // Both must outlive it.
  SortedLines(const Layout& layout, const std::vector<SortTerm>& order)
      : layout_(layout), order_(order) {}

  // `ties` orders the rows that are otherwise equal. With `redacted`, private fields are N/A.
  template <typename Row>
  void add(const Row& row, std::initializer_list<std::int64_t> ties = {}, bool redacted = false) {
    const std::size_t key = text_.size();
    for (const SortTerm& term : order_) {
      const std::size_t from = text_.size();
      const Field<Row>& field = field_of<Row>(*term.field);
      if (field.rank != nullptr && (term.as_configured || !field.has(kByBytes))) {
        add_number(field.rank(row));
      } else {
        add_words(field.text(row), field.has(kByBytes));
      }
      if (term.descending) invert(from);
    }
    for (const std::int64_t tie : ties) add_number(tie);
    const std::size_t line = text_.size();
    const auto text_of = [&](const FieldLabel& label) -> std::string {
      return redacted && label.has(kPrivate) ? "N/A" : field_of<Row>(label).text(row);
    };
    layout_.append_row(text_of, text_);
    lines_.push_back({key, line, text_.size()});
  }

  bool empty() const { return lines_.empty(); }
  void print();

 private:
  // Places in `text_`.
  struct Line {
    std::size_t key = 0;
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  void add_number(std::int64_t number);
  void add_words(std::string_view words, bool by_bytes);
  void invert(std::size_t from);

  const Layout& layout_;
  const std::vector<SortTerm>& order_;
  std::vector<Line> lines_;
  std::string text_;
};

}  // namespace rota::compat::listing
