// The layout of squeue's rows: text with fields such as %i, %9P and %.18j.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/views.h"

namespace rota::compat {

struct QueueRow {
  const JobView* view = nullptr;
  std::optional<std::uint32_t> task;  // One of the waiting tasks of an array's own view.
  Time now{};
};

class QueueFormat {
 public:
  static Result<QueueFormat> parse(std::string_view text);
  // Both end with a line end.
  std::string heading() const;
  void append_row(const QueueRow& row, std::string& out) const;

  struct Field;

 private:
  struct Column {
    const Field* field = nullptr;
    std::size_t width = 0;  // 0 is as wide as the value.
    bool right = false;
    bool whole = false;  // A longer value is not cut to the width.
    std::string suffix;
  };

  static void append_cell(const Column& column, std::string_view value, std::string& out);

  std::string prefix_;
  std::vector<Column> columns_;
};

}  // namespace rota::compat
