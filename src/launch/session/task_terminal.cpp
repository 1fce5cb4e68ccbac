#include "launch/session/task_terminal.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "os/files.h"

namespace rota::launch {
namespace {

constexpr std::uint64_t kTypeAhead = std::uint64_t{64} << 10U;

void set_terminal_modes(int terminal, const TerminalSetup& setup) {
  termios modes{};
  if (setup.characters.size() != NCCS || ::tcgetattr(terminal, &modes) != 0) return;
  modes.c_iflag = setup.input_flags;
  modes.c_oflag = setup.output_flags;
  modes.c_lflag = setup.local_flags;
  std::copy(setup.characters.begin(), setup.characters.end(), std::begin(modes.c_cc));
  ::tcsetattr(terminal, TCSANOW, &modes);
}

}  // namespace

Result<os::Descriptor> TaskTerminal::open(const TerminalSetup& setup, const User& owner) {
  Result<os::Descriptor> master = os::open_file("/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK);
  if (!master) return fail(ErrorKind::System, "no terminal: {}", master.error().message);
  master_ = std::move(*master);
  ::unlockpt(master_.get());
  os::Descriptor side{::ioctl(master_.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)};
  if (!side || (::geteuid() == 0 && ::fchown(side.get(), number(owner.uid), -1) != 0))
    return fail_errno("cannot make a terminal");
  set_terminal_modes(side.get(), setup);
  resize(setup.size);
  return side;
}

Result<os::Descriptor> TaskTerminal::reader() const {
  os::Descriptor copy{::fcntl(master_.get(), F_DUPFD_CLOEXEC, 0)};
  if (!copy) return fail_errno("cannot read the terminal");
  return copy;
}

// A group's leader cannot start a session, and the parent may make this process one once more.
Result<void> TaskTerminal::take_control() {
  for (int tries = 0; tries < 2; ++tries) {
    ::setpgid(0, ::getpgid(::getppid()));
    if (::setsid() >= 0) break;
  }
  if (::ioctl(STDIN_FILENO, TIOCSCTTY, 0) != 0) return fail_errno("cannot take the terminal");
  return {};
}

void TaskTerminal::add_input(std::string_view bytes) {
  if (unread_.size() > 2 * kTypeAhead) return;  // More than was asked for.
  termios modes{};
  if (bytes.empty() && ::tcgetattr(master_.get(), &modes) == 0)
    unread_ += static_cast<char>(modes.c_cc[VEOF]);
  unread_ += bytes;
  feed();
}

void TaskTerminal::feed() {
  const ssize_t count = ::write(master_.get(), unread_.data(), unread_.size());
  if (count < 0 && errno == EAGAIN) return;
  const std::size_t done = count < 0 ? unread_.size() : static_cast<std::size_t>(count);
  unread_.erase(0, done);
  fed_ += done;
}

// It moves in leaps, so that a key costs no message.
InputDemand TaskTerminal::demand() const {
  const std::uint64_t limit = (fed_ / kTypeAhead + 2) * kTypeAhead;
  return {.wanted = limit, .limit = limit};
}

void TaskTerminal::resize(WindowSize size) const {
  const winsize window{.ws_row = size.rows, .ws_col = size.columns};
  ::ioctl(master_.get(), TIOCSWINSZ, &window);
}

void TaskTerminal::watch(os::PollSet& events) {
  if (master_ && !unread_.empty()) events.watch(master_.get(), POLLOUT, [this] { feed(); });
}

}  // namespace rota::launch
