// A command that the server runs, as it looks on this machine: input, signals and the exit status.
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "cli/output.h"
#include "cli/remote/commands.h"
#include "cli/remote/line.h"
#include "cli/remote/packing.h"
#include "cli/session/raw_terminal.h"
#include "client/remote/choice.h"
#include "model/time_text.h"
#include "web/remote/stored_endpoint.h"

namespace rota::cli::remote {
namespace {

using namespace std::chrono_literals;

Result<Duration> outage_patience() {
  const char* text = std::getenv("ROTA_TIMEOUT");
  if (text == nullptr || *text == '\0') return 60s;
  Result<Duration> parsed = parse_duration(text, BareNumber::Seconds);
  return parsed ? parsed : fail("ROTA_TIMEOUT: {}", parsed.error().message);
}

void describe_streams(Begin& begin) {
  begin.output_is_terminal = ::isatty(STDOUT_FILENO) == 1;
  begin.errors_are_terminal = ::isatty(STDERR_FILENO) == 1;
  struct stat output {};
  struct stat errors {};
  begin.one_outlet = ::fstat(STDOUT_FILENO, &output) == 0 && ::fstat(STDERR_FILENO, &errors) == 0 &&
                     output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
  winsize window{};
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO, STDIN_FILENO}) {
    if (::ioctl(descriptor, TIOCGWINSZ, &window) == 0) break;
  }
  begin.window = {window.ws_row, window.ws_col};
}

// But for those that are ignored, so that nohup and & keep their meanings.
Result<os::SignalReader> catch_forwarded_signals() {
  std::vector<int> signals = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
  std::erase_if(signals, [](int signal) {
    struct sigaction action {};
    return ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
  });
  return os::SignalReader::open(signals);
}

class Forwarder {
 public:
  Forwarder(Line& line, Packed packed) : line_(line), packed_(std::move(packed)) {}

  Result<ExitStatus> run(os::SignalReader& signals) {
    Begin& begin = packed_.begin;
    describe_streams(begin);
    if (packed_.wants_keyboard && ::isatty(STDIN_FILENO) == 1)
      begin.keyboard = keyboard_.emplace(false).setup();
    line_.begin(begin);
    while (leaving_ == 0) {
      if (auto outcome = line_.outcome()) return std::move(*outcome);
      os::PollSet events;
      events.watch(signals.descriptor(), POLLIN, [&] {
        while (const auto received = signals.next()) take_signal(received->signal);
      });
      watch(events);
      events.wait();
    }
    line_.hang_up();
    return ExitStatus{.signal = leaving_};
  }

 private:
  void watch(os::PollSet& events) {
    events.watch(line_.news(), POLLIN, [this] {
      eventfd_t count = 0;
      ::eventfd_read(line_.news(), &count);
    });
    if (keyboard_) keyboard_->watch(events, [this](launch::WindowSize size) { line_.send(size); });
    if (stop_) {
      events.at(stop_->second, [this] {
        if (line_.is_stuck()) leaving_ = stop_->first;
        stop_.reset();
      });
    }
    if (!packed_.begin.reads_input || typed_ - line_.taken() >= kInputWindow) return;
    // In the background, reading the terminal would stop this process.
    if (const pid_t owner = ::tcgetpgrp(STDIN_FILENO); owner > 0 && owner != ::getpgrp()) {
      events.at(os::Clock::now() + 250ms, [] {});
    } else {
      events.watch(STDIN_FILENO, POLLIN, [this] { take_input(); });
    }
  }

  void take_input() {
    std::string bytes(65536, '\0');
    const ssize_t count = ::read(STDIN_FILENO, bytes.data(), bytes.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    typed_ += bytes.size();
    packed_.begin.reads_input = !bytes.empty();
    line_.send(Typed{std::move(bytes)});
  }

  void take_signal(int signal) {
    if (!packed_.runs_tasks) {
      leaving_ = signal;
      return;
    }
    line_.send(Signalled{signal});
    if (signal != SIGUSR1 && signal != SIGUSR2 && !stop_) stop_ = {signal, os::Clock::now() + 5s};
  }

  Line& line_;
  Packed packed_;
  std::optional<RawTerminal> keyboard_;
  std::uint64_t typed_ = 0;
  // A signal to stop, and when this process obeys it by itself if the line is stuck.
  std::optional<std::pair<int, os::Instant>> stop_;
  int leaving_ = 0;
};

[[noreturn]] void leave_with(const Result<ExitStatus>& outcome) {
  if (!outcome) ::_exit(report(outcome.error()));
  // A shell stops its loop only for a command that died of Ctrl-C.
  if (const int signal = outcome->signal; signal == SIGINT || signal == SIGPIPE) {
    sigset_t one;
    ::sigemptyset(&one);
    ::sigaddset(&one, signal);
    (void)std::signal(signal, SIG_DFL);
    ::pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
    (void)::raise(signal);
  }
  ::_exit(outcome->shell_status());
}

int forward_as(bool link, const std::vector<std::string>& words) {
  if (words.empty()) return kBadUsage;
  os::fill_standard_descriptors();
  const std::string& name = words.front();
  const Result<web::Endpoint> endpoint = web::find_endpoint();
  if (!endpoint) return report(endpoint.error());
  if (client::reach_of(name, link) != client::Reach::Remote) {
    return report(
        {compose("`{}{}` does not work through {}; log in to one of the cluster's hosts for it",
                 link ? "" : "rota ", name, endpoint->url())});
  }
  const Result<Duration> patience = outage_patience();
  if (!patience) return report(patience.error());
  Result<Packed> packed = pack_command(name, link, {words.begin() + 1, words.end()});
  if (!packed) return report(packed.error());
  Line line{*endpoint, *patience};
  if (const Result<void> opened = line.open(); !opened) return report(opened.error());
  report_notes({}, packed->remarks);
  Result<os::SignalReader> signals = catch_forwarded_signals();
  if (!signals) return report(signals.error());
  const Result<ExitStatus> outcome = Forwarder{line, std::move(*packed)}.run(*signals);
  leave_with(outcome);
}

}  // namespace

int forward(const std::vector<std::string>& arguments) { return forward_as(false, arguments); }
int forward_link(const std::vector<std::string>& arguments) { return forward_as(true, arguments); }

}  // namespace rota::cli::remote
