#include "os/descriptor.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace rota::os {

void Descriptor::reset(int number) {
  if (number_ >= 0) {
    // Callers report an earlier call's errno while their descriptors go out of scope.
    const int earlier = errno;
    ::close(number_);
    errno = earlier;
  }
  number_ = number;
}

Result<Pipe> make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return fail_errno("cannot make a pipe");
  return Pipe{Descriptor{ends[0]}, Descriptor{ends[1]}};
}

void set_nonblocking(int descriptor) {
  ::fcntl(descriptor, F_SETFL, ::fcntl(descriptor, F_GETFL) | O_NONBLOCK);
}

Result<std::string> read_all(int descriptor) {
  std::string bytes;
  std::array<char, 8192> block;  // NOLINT(*-member-init): read() fills it.
  while (true) {
    const ssize_t count = ::read(descriptor, block.data(), block.size());
    if (count > 0) {
      bytes.append(block.data(), static_cast<std::size_t>(count));
    } else if (count == 0 || errno == EAGAIN) {
      return bytes;
    } else if (errno != EINTR) {
      return fail_errno("cannot read");
    }
  }
}

Result<void> write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      return fail_errno("cannot write");
    }
  }
  return {};
}

void fill_standard_descriptors() {
  for (int number = 0; number <= STDERR_FILENO; ++number) {
    // open() takes the lowest free number.
    if (::fcntl(number, F_GETFD) < 0) (void)::open("/dev/null", O_RDWR);
  }
}

void close_from(int first) { ::closefrom(first); }

}  // namespace rota::os
