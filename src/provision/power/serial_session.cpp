#include "provision/power/serial_session.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "os/files.h"
#include "os/poll_set.h"
#include "os/unix_socket.h"
#include "provision/power/ipmitool.h"

namespace rota::provision {
namespace {

// The end to read from does not block.
Result<os::Pipe> make_raw_terminal() {
  constexpr int kFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  os::Descriptor master{::posix_openpt(kFlags | O_NONBLOCK)};
  if (!master || ::unlockpt(master.get()) != 0) return fail_errno("cannot open a terminal");
  os::Descriptor slave{::ioctl(master.get(), TIOCGPTPEER, kFlags)};
  termios modes{};
  if (!slave || ::tcgetattr(slave.get(), &modes) != 0) return fail_errno("cannot open a terminal");
  ::cfmakeraw(&modes);
  ::tcsetattr(slave.get(), TCSANOW, &modes);
  return os::Pipe{std::move(master), std::move(slave)};
}

}  // namespace

Result<std::unique_ptr<SerialSession>> SerialSession::open(const BmcAccess& access, bool seize,
                                                           const std::stop_token& stop) {
  Result<BmcAccess> ipmi = link_to_bmc(access, stop)->console();
  if (!ipmi) return pass_on(ipmi);
  // This finds the cipher suite.
  const auto reached = run_ipmitool(*ipmi, {"chassis", "power", "status"}, ipmi->timeout, stop);
  if (!reached) return pass_on(reached);
  std::unique_ptr<SerialSession> session{new SerialSession{*ipmi}};
  Result<void> started = session->start(stop);
  if (!started && started.error().kind == ErrorKind::WrongState && seize) {
    (void)run_ipmitool(*ipmi, {"sol", "deactivate"}, ipmi->timeout, stop);
    started = session->start(stop);
  }
  return started.map([&session] { return std::move(session); });
}

Result<void> SerialSession::start(const std::stop_token& stop) {
  Result<IpmitoolCall> call = ipmitool_call(access_, {"sol", "activate"});
  if (!call) return pass_on(call);
  {
    // Into anything but a terminal, ipmitool would not flush the line that says it is connected.
    Result<os::Pipe> screen = make_raw_terminal();
    if (!screen) return pass_on(screen);
    auto keyboard = os::make_socket_pair();
    if (!keyboard) return pass_on(keyboard);
    Result<os::Descriptor> complaints = os::memory_file("complaints");
    if (!complaints) return pass_on(complaints);
    call->command.descriptors = {keyboard->second.get(), screen->write_end.get(), complaints->get(),
                                 call->password.get()};
    const Result<pid_t> process = os::spawn(call->command);
    if (!process) return pass_on(process);
    process_ = *process;
    screen_ = out_of_select_range(std::move(screen->read_end));
    keyboard_ = out_of_select_range(std::move(keyboard->first));
    complaints_ = out_of_select_range(std::move(*complaints));
  }
  return await_greeting(stop);
}

// Reads a byte at a time, so as to take none of the machine's.
Result<void> SerialSession::await_greeting(const std::stop_token& stop) {
  const os::Instant deadline = os::Clock::now() + access_.timeout;
  std::string said;
  while (!said.ends_with('\n') || said.find("Session operational") == std::string::npos) {
    if (stop.stop_requested() || os::Clock::now() >= deadline) {
      return fail(ErrorKind::Unavailable, "{} did not open the console in time", access_.where());
    }
    pollfd screen{.fd = screen_.get(), .events = POLLIN};
    if (::poll(&screen, 1, 100) <= 0) continue;
    char letter = 0;
    if (::read(screen_.get(), &letter, 1) != 1) return ending();
    said += letter;
  }
  return {};
}

SerialSession::~SerialSession() { end(); }

std::optional<ExitStatus> SerialSession::end() {
  if (process_ == 0) return std::nullopt;
  const pid_t process = std::exchange(process_, 0);
  // At the end of its input ipmitool closes the session. So it does if this process is killed.
  keyboard_.reset();
  screen_.reset();
  if (const auto exit = os::wait_for(process, std::chrono::seconds{2})) return exit;
  ::kill(process, SIGKILL);
  return os::wait_for(process, std::chrono::seconds{5});
}

Result<std::string> SerialSession::read() {
  std::array<char, 4096> block{};
  const ssize_t size = ::read(screen_.get(), block.data(), block.size());
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return "";
  if (size <= 0) return ending();
  return std::string{block.data(), static_cast<std::size_t>(size)};
}

void SerialSession::type(std::string_view keys) {
  // To ipmitool, ~ at the start of a line is an escape, and ~~ is the key itself.
  std::string quoted;
  for (const char key : keys) {
    if (at_line_start_ && key == '~') quoted += '~';
    quoted += key;
    at_line_start_ = key == '\r' || key == '\n';
  }
  (void)::send(keyboard_.get(), quoted.data(), quoted.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

Failure SerialSession::ending() {
  const std::optional<ExitStatus> exit = end();
  if (!exit || exit->code == 0) return fail(ErrorKind::Unavailable, "ipmitool ended");
  ::lseek(complaints_.get(), 0, SEEK_SET);
  return ipmitool_failure(access_, os::read_all(complaints_.get()).value_or(""));
}

os::Descriptor out_of_select_range(os::Descriptor descriptor) {
  os::Descriptor high{::fcntl(descriptor.get(), F_DUPFD_CLOEXEC, FD_SETSIZE)};
  return high ? std::move(high) : std::move(descriptor);
}

}  // namespace rota::provision
