#include "cli/file_tail.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace rota::cli {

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
  const Time written{std::chrono::seconds{status.st_mtim.tv_sec} +
                     Duration{status.st_mtim.tv_nsec / 1'000'000}};
  if (written_since && written < *written_since)
    return fail(ErrorKind::NotFound, "{} is older than the job", path_);
  if (status.st_ino != inode_ || status.st_size < offset_) offset_ = 0;
  inode_ = status.st_ino;
  std::array<char, 65536> block{};
  while (offset_ < status.st_size) {
    const ssize_t count = ::pread(descriptor, block.data(), block.size(), offset_);
    if (count < 0) return fail_errno("cannot read " + path_);
    if (count == 0) break;
    offset_ += count;
    sink({block.data(), static_cast<std::size_t>(count)});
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
