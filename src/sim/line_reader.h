// LineReader: the lines of a text file, however it was saved.
//
// It undoes gzip, byte-order marks, UTF-16 and all three kinds of line end, so that no format's
// reader meets them. It holds one block and the lines looked ahead at, whatever the file's size.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "model/result.h"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's.

namespace rota::sim {

inline constexpr std::size_t kMaxLineBytes = std::size_t{256} << 10U;

class LineReader {
 public:
  // "-" is standard input.
  static Result<LineReader> open(const std::string& path);

  // Moves to the next line. False at the end.
  Result<bool> advance();
  // Moves to each remaining line in turn and calls `visit`, until that fails.
  Result<void> for_each_line(const std::function<Result<void>()>& visit);
  // The line that advance() would reach after `skipped` others. Null past the end.
  Result<const std::string*> look_ahead(std::size_t skipped);

  const std::string& line() const { return line_; }
  std::size_t line_number() const { return line_number_; }
  const std::string& name() const { return name_; }
  // "FILE, line N: MESSAGE".
  Failure fail_at(std::size_t line_number, std::string_view message) const;

 private:
  enum class Encoding : std::uint8_t { Undecided, Bytes, Utf16Little, Utf16Big };
  struct Closer {
    void operator()(gzFile_s* file) const;
  };

  LineReader() = default;
  Result<std::string> read_block();
  Result<bool> refill();
  void append_utf16(std::string_view block);
  Result<bool> queue_line();

  std::unique_ptr<gzFile_s, Closer> file_;
  std::string name_;
  Encoding encoding_ = Encoding::Undecided;
  std::uint32_t high_surrogate_ = 0;  // The first half of a character that the next unit ends.
  std::string text_;                  // Decoded, and from `position_` on not yet split.
  std::size_t position_ = 0;
  bool after_return_ = false;  // The last line ended in CR, so an LF belongs to it.
  std::deque<std::string> queued_;
  std::string line_;
  std::size_t line_number_ = 0;
};

}  // namespace rota::sim
