#include "node/delivery_sinks.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "node/bundle.h"
#include "os/files.h"

namespace rota::node {
namespace {

constexpr std::size_t kTailBytes = 64;
constexpr std::uint64_t kAnchorBytes = std::uint64_t{64} << 20U;  // The most that is sent again.

std::uint64_t size_of(const os::Descriptor& file) {
  struct stat status {};
  return ::fstat(file.get(), &status) == 0 ? static_cast<std::uint64_t>(status.st_size) : 0;
}

Result<void> sync_data(const os::Descriptor& file, const std::string& path) {
  if (::fdatasync(file.get()) == 0 || errno == EINVAL) return {};  // A device has nothing to sync.
  return fail_errno("cannot write " + path);
}

// The receipt is told where an addition starts before it is made. If that is still so at the next
// round, what comes again is compared with the file, and only the rest is added.
class StreamSink final : public DeliverySink {
 public:
  StreamSink(std::string path, os::Descriptor file, Receipt& receipt, JobStream stream)
      : path_(std::move(path)),
        file_(std::move(file)),
        receipt_(receipt),
        progress_(receipt.progress(stream)),
        comparing_(progress_.anchor.has_value()) {}
  StreamSink(const StreamSink&) = delete;
  StreamSink& operator=(const StreamSink&) = delete;
  ~StreamSink() override {
    if (!comparing_) (void)close();
  }

  Extent extent() const override { return progress_.extent; }

  Result<void> rewind() override {
    progress_.extent = {};
    progress_.anchor.reset();
    comparing_ = false;
    return {};
  }

  Result<void> write(std::string_view bytes) override {
    if (comparing_) advance(bytes, already_there(bytes));
    if (bytes.empty()) return {};
    if (comparing_ || !progress_.anchor || since_anchor_ > kAnchorBytes) {
      if (Result<void> anchored = set_anchor(); !anchored) return anchored;
    }
    while (!bytes.empty()) {
      const ssize_t count = ::write(file_.get(), bytes.data(), bytes.size());
      if (count <= 0) return fail_errno("cannot write " + path_);
      advance(bytes, static_cast<std::size_t>(count));
    }
    return {};
  }

  Result<void> close() override {
    if (!progress_.anchor) return {};
    if (Result<void> synced = sync_data(file_, path_); !synced) {
      comparing_ = true;  // The receipt keeps its anchor.
      return synced;
    }
    comparing_ = false;
    progress_.anchor.reset();
    return receipt_.save();
  }

 private:
  void advance(std::string_view& bytes, std::size_t count) {
    std::string& tail = progress_.extent.tail;
    tail += bytes.substr(count - std::min(count, kTailBytes), std::min(count, kTailBytes));
    tail.erase(0, tail.size() - std::min(tail.size(), kTailBytes));
    progress_.extent.size += count;
    progress_.anchor = progress_.anchor.value_or(0) + count;
    since_anchor_ += count;
    bytes.remove_prefix(count);
  }

  std::size_t already_there(std::string_view bytes) const {
    const Result<os::Descriptor> reader = os::open_file(path_, O_RDONLY | O_NONBLOCK);
    if (!reader) return 0;
    std::string found(bytes.size(), '\0');
    const ssize_t count = ::pread(reader->get(), found.data(), found.size(),
                                  static_cast<off_t>(progress_.anchor.value_or(0)));
    found.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    if (bytes.starts_with(found)) return found.size();
    // Another job has added lines since, and its first may begin as this one's next does.
    found.erase(std::mismatch(found.begin(), found.end(), bytes.begin()).first, found.end());
    return found.rfind('\n') + 1;
  }

  Result<void> set_anchor() {
    if (Result<void> closed = close(); !closed) return closed;
    progress_.anchor = size_of(file_);
    since_anchor_ = 0;
    if (Result<void> saved = receipt_.save(); !saved) return saved;
    return receipt_.sync();
  }

  std::string path_;
  os::Descriptor file_;
  Receipt& receipt_;
  StreamProgress& progress_;
  bool comparing_;
  std::uint64_t since_anchor_ = 0;
};

class FileSink final : public DeliverySink {
 public:
  FileSink(std::string path, std::string draft, os::Descriptor file, std::uint32_t mode)
      : path_(std::move(path)), draft_(std::move(draft)), file_(std::move(file)), mode_(mode) {}

  Extent extent() const override { return {.size = size_of(file_)}; }

  Result<void> rewind() override {
    if (::ftruncate(file_.get(), 0) != 0) return fail_errno("cannot write " + path_);
    return {};
  }

  Result<void> write(std::string_view bytes) override {
    if (!os::write_all(file_.get(), bytes)) return fail_errno("cannot write " + path_);
    return {};
  }

  Result<void> close() override {
    ::sync_file_range(file_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);  // Only starts the writing.
    ::fchmod(file_.get(), (mode_ & ACCESSPERMS) | S_IRUSR);
    if (std::rename(draft_.c_str(), path_.c_str()) != 0) {
      const Failure failure = fail_errno("cannot create " + path_);
      ::unlink(draft_.c_str());
      return failure;
    }
    return {};
  }

 private:
  std::string path_;
  std::string draft_;
  os::Descriptor file_;
  std::uint32_t mode_;
};

// In a folder that others can write to, they could have put something there under the same name.
Result<os::Descriptor> open_draft(const std::string& draft) {
  constexpr int kFlags = O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK;
  Result<os::Descriptor> earlier = os::open_file(draft, kFlags);
  struct stat status {};
  if (earlier && ::fstat(earlier->get(), &status) == 0 && S_ISREG(status.st_mode) &&
      status.st_uid == ::geteuid() && status.st_nlink == 1) {
    return earlier;
  }
  ::unlink(draft.c_str());
  return os::open_file(draft, kFlags | O_CREAT | O_EXCL, 0600);
}

}  // namespace

Result<DeliverySinkPtr> open_stream_sink(const std::string& path, bool truncate, Receipt& receipt,
                                         JobStream stream) {
  bool& begun = receipt.progress(stream).begun;
  const int flags = O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | (truncate && !begun ? O_TRUNC : 0);
  Result<os::Descriptor> file = os::open_file(path, flags);
  if (!file) return pass_on(file);
  lock_soon(file->get());  // Keeps a round in one piece. Some file systems have no locks.
  if (!std::exchange(begun, true)) {
    (void)os::sync_path(os::parent_path(path));
    if (const Result<void> saved = receipt.save(); !saved) return pass_on(saved);
  }
  return std::make_unique<StreamSink>(path, std::move(*file), receipt, stream);
}

Result<DeliverySinkPtr> open_file_sink(const std::string& path, std::uint32_t mode, RunKey run) {
  std::string draft = compose("{}/.rota-{}-{:x}", os::parent_path(path), run_name(run),
                              std::hash<std::string>{}(path));
  Result<os::Descriptor> file = open_draft(draft);
  if (!file) return fail_errno("cannot create " + path);
  return std::make_unique<FileSink>(path, std::move(draft), std::move(*file), mode);
}

}  // namespace rota::node
