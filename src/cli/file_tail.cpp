#include "cli/file_tail.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

namespace rota::cli {
namespace {

using FileBlock = std::array<char, 65536>;

std::int64_t start_of_last_lines(int descriptor, std::int64_t size, std::uint32_t lines) {
  if (lines == 0) return size;
  FileBlock block{};
  // The file's last byte may end a line, but begins none.
  for (std::int64_t end = size - 1; end > 0;) {
    const std::int64_t start = std::max<std::int64_t>(0, end - std::ssize(block));
    const auto wanted = static_cast<std::size_t>(end - start);
    if (::pread(descriptor, block.data(), wanted, start) != end - start) return 0;
    for (; end > start; --end) {
      if (block.at(static_cast<std::size_t>(end - start - 1)) == '\n' && --lines == 0) return end;
    }
  }
  return 0;
}

// Counts the whole lines off `lines`.
std::string_view take_lines(std::string_view text, std::uint32_t& lines) {
  std::size_t end = 0;
  for (; end < text.size() && lines > 0; ++end) {
    if (text[end] == '\n') --lines;
  }
  return text.substr(0, end);
}

}  // namespace

Time last_written(const struct stat& status) {
  return Time{std::chrono::seconds{status.st_mtim.tv_sec} +
              Duration{status.st_mtim.tv_nsec / 1'000'000}};
}

FileTail::~FileTail() {
  if (notifier_ >= 0) ::close(notifier_);
}

Result<void> FileTail::drain(const std::string& path, std::optional<Time> written_since,
                             const Sink& sink) {
  if (path != path_) offset_ = 0;
  path_ = path;
  // Opened anew each time, which is what makes NFS look at the server again.
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (descriptor < 0 && errno == ENOENT)
    return fail(ErrorKind::NotFound, "{} does not exist", path);
  if (descriptor < 0) return fail_errno("cannot open " + path);
  Result<void> read = read_from(descriptor, written_since, sink);
  ::close(descriptor);
  return read;
}

Result<void> FileTail::read_from(int descriptor, std::optional<Time> written_since,
                                 const Sink& sink) {
  struct stat status {};
  if (::fstat(descriptor, &status) != 0) return fail_errno("cannot read " + path_);
  if (!S_ISREG(status.st_mode))
    return fail("the output goes to {}, which keeps nothing to print", path_);
  if (written_since && last_written(status) < *written_since)
    return fail(ErrorKind::NotFound, "{} is older than the job", path_);
  if (status.st_ino != inode_ || status.st_size < offset_) offset_ = 0;
  inode_ = status.st_ino;
  if (const auto lines = std::exchange(excerpt_.last_lines, std::nullopt))
    offset_ = start_of_last_lines(descriptor, status.st_size, *lines);
  FileBlock block{};
  while (offset_ < status.st_size && excerpt_.first_lines != 0U) {
    const ssize_t count = ::pread(descriptor, block.data(), block.size(), offset_);
    if (count < 0) return fail_errno("cannot read " + path_);
    if (count == 0) break;
    offset_ += count;
    const std::string_view text{block.data(), static_cast<std::size_t>(count)};
    sink(excerpt_.first_lines ? take_lines(text, *excerpt_.first_lines) : text);
  }
  return {};
}

int FileTail::watch(const std::string& path) {
  if (notifier_ < 0) notifier_ = ::inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  if (notifier_ < 0) return -1;
  std::array<char, 4096> events{};
  while (::read(notifier_, events.data(), events.size()) > 0) {
  }
  // The folder first, so that the file cannot appear unseen between the two.
  ::inotify_add_watch(notifier_, path.substr(0, path.rfind('/') + 1).c_str(),
                      IN_CREATE | IN_MOVED_TO);
  ::inotify_add_watch(notifier_, path.c_str(), IN_MODIFY);
  return notifier_;
}

}  // namespace rota::cli
