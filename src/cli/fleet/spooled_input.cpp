#include "cli/fleet/spooled_input.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <memory>

#include "os/files.h"

namespace rota::cli {
namespace {

constexpr std::size_t kInputInMemory = std::size_t{16} << 20U;

Result<std::string> read_part(int file, std::uint64_t at, std::size_t most) {
  std::string bytes(most, '\0');
  const ssize_t count = ::pread(file, bytes.data(), most, static_cast<off_t>(at));
  if (count < 0) return fail_errno("cannot read the input");
  bytes.resize(static_cast<std::size_t>(count));
  return bytes;
}

class PipedInput {
 public:
  Result<client::InputPart> part(std::uint64_t at, std::size_t most) {
    if (const Result<void> filled = fill(at + most); !filled) return pass_on(filled);
    const std::size_t count = std::min(most, size_ - at);
    const Result<std::string> bytes = at < start_.size() || count == 0
                                          ? start_.substr(std::min(at, start_.size()), count)
                                          : read_part(rest_.get(), at - start_.size(), count);
    if (!bytes) return pass_on(bytes);
    return client::InputPart{*bytes, ended_ && at + bytes->size() == size_};
  }

 private:
  Result<void> fill(std::uint64_t wanted) {
    // A writer that has filled the pipe needs a moment to do so again.
    for (int patience = 0; !ended_ && size_ < wanted; patience = 2) {
      pollfd watched{.fd = STDIN_FILENO, .events = POLLIN};
      if (::poll(&watched, 1, patience) <= 0) break;
      const ssize_t count = ::read(STDIN_FILENO, piece_.data(), piece_.size());
      if (count < 0 && (errno == EAGAIN || errno == EINTR)) break;
      // nohup leaves a descriptor that is open only for writing.
      if (count < 0 && errno != EBADF) return fail_errno("cannot read the input");
      ended_ = count <= 0;
      if (ended_) break;
      const std::string_view bytes{piece_.data(), static_cast<std::size_t>(count)};
      if (Result<void> kept = keep(bytes); !kept) return kept;
      size_ += bytes.size();
      if (bytes.size() < piece_.size() / 16) break;  // A trickle is passed on as it comes.
    }
    return {};
  }

  Result<void> keep(std::string_view bytes) {
    if (start_.size() < kInputInMemory) {
      start_ += bytes;
      return {};
    }
    const char* set = std::getenv("TMPDIR");
    const std::string folder = set != nullptr && *set != '\0' ? set : "/var/tmp";
    if (!rest_) {
      Result<os::Descriptor> file = os::unnamed_file(folder);
      if (!file) return pass_on(file);
      rest_ = std::move(*file);
    }
    if (os::write_all(rest_.get(), bytes)) return {};
    return fail_errno(compose("cannot keep the input in {}, or in the TMPDIR you set", folder));
  }

  std::string piece_ = std::string(65536, '\0');
  std::string start_;
  os::Descriptor rest_;
  std::uint64_t size_ = 0;
  bool ended_ = false;
};

}  // namespace

client::InputSource spooled_input() {
  struct stat status {};
  if (::fstat(STDIN_FILENO, &status) != 0 || ::isatty(STDIN_FILENO) == 1) return nullptr;
  if (S_ISREG(status.st_mode) && status.st_size > 0) {
    const auto from = static_cast<std::uint64_t>(::lseek(STDIN_FILENO, 0, SEEK_CUR));
    return [from](std::uint64_t at, std::size_t most) {
      return read_part(STDIN_FILENO, from + at, most).map([most](std::string bytes) {
        const bool last = bytes.size() < most;
        return client::InputPart{std::move(bytes), last};
      });
    };
  }
  return [input = std::make_shared<PipedInput>()](std::uint64_t at, std::size_t most) {
    return input->part(at, most);
  };
}

}  // namespace rota::cli
