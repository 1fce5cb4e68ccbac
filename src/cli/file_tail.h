// FileTail: reads what is new in a file that may not exist yet, and may be truncated or replaced.
#pragma once

#include <sys/stat.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "model/result.h"
#include "model/time.h"

namespace rota::cli {

Time last_written(const struct stat& status);

// Which lines of a file are wanted. The rest is not read, however much it is.
struct Excerpt {
  std::optional<std::uint32_t> first_lines;
  std::optional<std::uint32_t> last_lines;  // Of what it holds at the first look, and all after.
};

class FileTail {
 public:
  using Sink = std::function<void(std::string_view)>;

  explicit FileTail(Excerpt excerpt = {}) : excerpt_(excerpt) {}
  FileTail(const FileTail&) = delete;
  FileTail& operator=(const FileTail&) = delete;
  ~FileTail();

  // Hands `sink` what the file has gained since the last call with this path. NotFound if it is
  // missing, or was last written before `written_since`.
  Result<void> drain(const std::string& path, std::optional<Time> written_since, const Sink& sink);

  // A descriptor that is readable once `path` may have changed on this host, or -1 if the kernel
  // has no watch to give. Call it before each drain().
  int watch(const std::string& path);

 private:
  Result<void> read_from(int descriptor, std::optional<Time> written_since, const Sink& sink);

  Excerpt excerpt_;  // What is left of it.
  std::string path_;
  std::uint64_t inode_ = 0;
  std::int64_t offset_ = 0;
  int notifier_ = -1;
};

}  // namespace rota::cli
