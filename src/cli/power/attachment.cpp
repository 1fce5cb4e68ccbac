#include "cli/power/attachment.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "cli/output.h"
#include "cli/session/raw_terminal.h"
#include "os/unix_socket.h"
#include "provision/power/console_log.h"
#include "provision/power/serial_session.h"

namespace rota::cli::admin {
namespace {

// The keeper's socket, or a session of this process's own.
struct ConsoleLine {
  os::Descriptor shared;
  std::unique_ptr<provision::SerialSession> own;

  int descriptor() const { return own ? own->descriptor() : shared.get(); }

  Result<std::string> read() const {
    if (own) return own->read();
    std::array<char, 16384> block{};
    const ssize_t size = ::read(shared.get(), block.data(), block.size());
    if (size > 0) return std::string{block.data(), static_cast<std::size_t>(size)};
    if (size < 0 && errno == EAGAIN) return "";
    return fail("`rota boot serve` closed the console; it has stopped, or this fell far behind");
  }

  void type(std::string_view keys) const {
    if (own) return own->type(keys);
    (void)::send(shared.get(), keys.data(), keys.size(), MSG_NOSIGNAL);
  }
};

Result<ConsoleLine> open_console_line(const Machine& machine, const PowerSettings& power,
                                      bool seize) {
  Result<os::Descriptor> shared =
      os::connect_to(provision::ConsoleFiles{power.console_folder, machine.name}.socket());
  if (shared) return ConsoleLine{.shared = std::move(*shared)};
  auto own = provision::bmc_access(machine, power, provision::Passwords::read(power.passwords))
                 .and_then([seize](const provision::BmcAccess& access) {
                   return provision::SerialSession::open(access, seize, {});
                 });
  if (own) return ConsoleLine{.own = std::move(*own)};
  if (own.error().kind != ErrorKind::WrongState) return pass_on(own);
  return fail("{}; --force takes it over", own.error().message);
}

class ConsoleRelay {
 public:
  ConsoleRelay(const ConsoleLine& line, char escape) : line_(line), escape_(escape) {}

  Result<void> run() {
    // So that the terminal is put back.
    Result<os::SignalReader> signals =
        os::SignalReader::open({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE});
    if (!signals) return pass_on(signals);
    RawTerminal terminal{false};
    while (!result_) {
      os::PollSet events;
      terminal.watch(events, [](launch::WindowSize /*size*/) {});
      events.watch(signals->descriptor(), POLLIN, [this] { result_.emplace(); });
      events.watch(line_.descriptor(), POLLIN, [this] { take_output(); });
      if (leave_at_) {
        events.at(*leave_at_, [this] {
          if (!result_ && os::Clock::now() >= *leave_at_) result_.emplace();
        });
      } else {
        events.watch(STDIN_FILENO, POLLIN, [this] { take_keys(); });
      }
      events.wait();
    }
    return *result_;
  }

 private:
  static constexpr Duration kQuiet = std::chrono::seconds{1};

  void take_output() {
    const Result<std::string> text = line_.read();
    const Result<void> shown =
        text.and_then([](const std::string& bytes) { return os::write_all(STDOUT_FILENO, bytes); });
    if (!shown) result_ = shown;
    if (leave_at_) leave_at_ = os::Clock::now() + kQuiet;
  }

  void take_keys() {
    std::array<char, 1024> block{};
    const ssize_t size = ::read(STDIN_FILENO, block.data(), block.size());
    if (size < 0 && errno == EAGAIN) return;
    if (size <= 0) {
      leave_at_ = os::Clock::now() + kQuiet;
      return;
    }
    const std::string_view keys{block.data(), static_cast<std::size_t>(size)};
    const std::size_t escape = keys.find(escape_);
    line_.type(keys.substr(0, escape));
    if (escape != std::string_view::npos) result_.emplace();
  }

  const ConsoleLine& line_;
  char escape_;
  std::optional<os::Instant> leave_at_;
  std::optional<Result<void>> result_;
};

}  // namespace

Result<void> attach_console(const Machine& machine, const PowerSettings& power,
                            ConsoleWishes wishes) {
  const Result<ConsoleLine> line = open_console_line(machine, power, wishes.seize);
  if (!line) return pass_on(line);
  remark(compose("Connected to the console of {}{}. Ctrl-{} leaves.", machine.name,
                 line->own ? ", which is not being logged" : "",
                 static_cast<char>(wishes.escape + '@')));
  Result<void> result = ConsoleRelay{*line, wishes.escape}.run();
  if (stderr_is_terminal()) remark("");
  return result;
}

}  // namespace rota::cli::admin
