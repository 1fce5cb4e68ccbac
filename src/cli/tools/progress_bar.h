// ProgressBar: one line on stderr that is redrawn, and gone when the work is. It shows only on a
// terminal.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rota::cli {

class ProgressBar {
 public:
  ProgressBar(std::string_view label, std::size_t total);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // Writes only when the percentage changes.
  void show(std::size_t done);

 private:
  std::string label_;
  std::size_t total_;
  bool visible_;
  std::optional<std::size_t> percent_;
  std::size_t line_width_ = 0;
};

}  // namespace rota::cli
