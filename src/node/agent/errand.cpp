#include "node/agent/errand.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <thread>

#include "model/codec.h"
#include "os/admin_environment.h"
#include "os/poll_set.h"
#include "os/processes.h"
#include "os/spawn.h"
#include "os/unix_socket.h"

namespace rota::node {
namespace {

constexpr std::size_t kMostOutput = std::size_t{64} << 10U;
constexpr int kLine = 3;  // The minder's socket to the agent.
constexpr Duration kDyingTime{500};
// A minder that has not answered so long after the time-out has been stopped.
constexpr Duration kMinderTime = std::chrono::seconds{10};

void reset_signals() {
  for (int signal = 1; signal < NSIG; ++signal) (void)std::signal(signal, SIG_DFL);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

[[noreturn]] void be_worker(const Errand::Work& work, int output, int failure) {
  reset_signals();
  ::setpgid(0, 0);
  ::close(kLine);
  if (output >= 0) {
    ::dup2(output, STDOUT_FILENO);
    ::dup2(output, STDERR_FILENO);
  }
  const Result<void> done = work();
  if (!done) (void)os::write_all(failure, codec::encode(done.error()));
  ::_exit(done ? 0 : 1);
}

// Whether none is left after `patience`.
bool kill_family(Duration patience) {
  const os::Instant deadline = os::Clock::now() + patience;
  for (Duration pause{1};; pause = std::min(2 * pause, kDyingTime)) {
    pid_t reaped = 0;
    while ((reaped = ::waitpid(-1, nullptr, WNOHANG)) > 0) {
    }
    if (reaped < 0) return true;
    if (os::Clock::now() >= deadline) return false;
    for (const pid_t process : os::with_descendants(os::children_of(::getpid()))) {
      ::kill(process, SIGKILL);
    }
    std::this_thread::sleep_for(pause);
  }
}

// What read() returned.
ssize_t take_output(int pipe, std::string& output) {
  std::array<char, 16384> piece{};
  const ssize_t count = ::read(pipe, piece.data(), piece.size());
  if (count > 0) {
    output.append(piece.data(),
                  std::min(static_cast<std::size_t>(count), kMostOutput - output.size()));
  }
  return count;
}

// Whether it ended by itself.
bool watch_worker(pid_t worker, int output, os::SignalReader& signals, Duration timeout,
                  ErrandResult& result) {
  const os::Instant deadline = os::Clock::now() + timeout;
  bool over = false;
  bool ended = false;
  bool output_open = true;
  const auto on_signal = [&] {
    const std::optional<os::SignalReader::Received> received = signals.next();
    int status = 0;
    if (::waitpid(worker, &status, WNOHANG) == worker) {
      result.exit = os::exit_status(status);
      over = ended = true;
    } else if (received && received->signal == SIGTERM) {
      result.error = Error{"it was stopped with the node's agent", ErrorKind::System};
      over = true;
    }
  };
  for (os::PollSet events; !over; events.wait()) {
    if (output_open) {
      events.watch(output, POLLIN, [&] { output_open = take_output(output, result.output) != 0; });
    }
    events.watch(signals.descriptor(), POLLIN, on_signal);
    events.watch(kLine, POLLIN, [&] { over = true; });
    events.at(deadline, [&] { result.timed_out = !std::exchange(over, true); });
  }
  return ended;
}

void close_standard_descriptors() {
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::close(standard);
  os::fill_standard_descriptors();
}

struct Minded {
  ErrandResult result;
  bool spares_family = false;
};

Result<Minded> mind(const Errand::Work& work, Duration timeout, bool has_streams) {
  Result<os::SignalReader> signals = os::SignalReader::open({SIGCHLD, SIGTERM, SIGPIPE});
  if (!signals) return pass_on(signals);
  Result<os::Pipe> output = os::make_pipe();
  if (!output) return pass_on(output);
  Result<os::Pipe> failure = os::make_pipe();
  if (!failure) return pass_on(failure);
  const pid_t worker = ::fork();
  if (worker < 0) return fail_errno("cannot start a process");
  if (worker == 0)
    be_worker(work, has_streams ? -1 : output->write_end.get(), failure->write_end.get());
  if (has_streams) close_standard_descriptors();
  output->write_end.reset();
  failure->write_end.reset();
  os::set_nonblocking(output->read_end.get());
  os::set_nonblocking(failure->read_end.get());

  Minded minded;
  ErrandResult& result = minded.result;
  const bool ended = watch_worker(worker, output->read_end.get(), *signals, timeout, result);
  minded.spares_family = ended && has_streams;
  if (!minded.spares_family) kill_family(kDyingTime);
  while (result.output.size() < kMostOutput &&
         take_output(output->read_end.get(), result.output) > 0) {
  }
  const std::string said = os::read_all(failure->read_end.get()).value_or("");
  if (said.empty()) return minded;
  if (const Result<Error> error = codec::decode<Error>(said)) result.error = *error;
  return minded;
}

[[noreturn]] void be_minder(const Errand::Work& work, Duration timeout, int line,
                            const std::optional<Errand::Streams>& streams) {
  reset_signals();
  if (streams) {
    int standard = STDIN_FILENO;
    for (const int stream : *streams) ::dup2(stream, standard++);
  }
  ::dup2(line, kLine);
  os::close_from(kLine + 1);
  if (!streams) close_standard_descriptors();
  ::setsid();
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  ::prctl(PR_SET_NAME, "rota-errand");
  const Result<Minded> minded = mind(work, timeout, streams.has_value());
  (void)os::write_all(kLine, codec::encode(minded ? minded->result : ErrandResult{minded.error()}));
  if (minded && minded->spares_family) ::_exit(0);
  // A line that has ended but is not closed tells the agent that something is stuck.
  if (!kill_family(Duration::zero())) ::shutdown(kLine, SHUT_WR);
  kill_family(std::chrono::years{100});
  ::_exit(0);
}

bool hangs_up(int line, Duration patience) {
  pollfd watched{.fd = line};
  return ::poll(&watched, 1, static_cast<int>(patience.count())) > 0;
}

}  // namespace

Errand::Errand(wire::EventLoop& loop, const Work& work, Duration timeout, OnResult on_result,
               const std::optional<Streams>& streams)
    : on_result_(std::move(on_result)) {
  if (const Result<void> begun = begin(work, timeout, streams); !begun) {
    timer_ = loop.after({}, [this, error = begun.error()] { deliver({.error = error}); });
    return;
  }
  watch_ = loop.on_readable(line_.get(), [this] { read(); });
  timer_ = loop.after(timeout + kMinderTime, [this] { deliver({.timed_out = true}); });
}

Errand::~Errand() {
  watch_.reset();
  if (!on_result_ || !line_) return;
  ::shutdown(line_.get(), SHUT_WR);
  hangs_up(line_.get(), Duration{100});
}

Result<void> Errand::begin(const Work& work, Duration timeout,
                           const std::optional<Streams>& streams) {
  Result<std::pair<os::Descriptor, os::Descriptor>> ends = os::make_socket_pair();
  if (!ends) return pass_on(ends);
  auto& [near, far] = *ends;
  const pid_t minder = ::fork();
  if (minder < 0) return fail_errno("cannot start a process");
  if (minder == 0) be_minder(work, timeout, far.get(), streams);
  os::set_nonblocking(near.get());
  line_ = std::move(near);
  return {};
}

void Errand::read() {
  std::array<char, 16384> piece{};
  ssize_t count = 0;
  while ((count = ::read(line_.get(), piece.data(), piece.size())) > 0) {
    received_.append(piece.data(), static_cast<std::size_t>(count));
  }
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
  deliver(codec::decode<ErrandResult>(received_).value_or(
      ErrandResult{Error{"the process that watched it was killed", ErrorKind::System}}));
}

void Errand::deliver(ErrandResult result) {
  watch_.reset();
  timer_.reset();
  received_ = {};
  std::exchange(on_result_, nullptr)(std::move(result));
}

bool Errand::stuck() const { return !on_result_ && line_ && !hangs_up(line_.get(), {}); }

Result<void> become_program(const std::vector<std::string>& command,
                            std::vector<std::string> variables) {
  if (command.empty()) return fail("the command is empty");
  if (::chdir("/") != 0) return fail_errno("cannot enter /");
  const auto is_path = [](const std::string& variable) { return variable.starts_with("PATH="); };
  if (std::ranges::none_of(variables, is_path))
    variables.push_back(compose("PATH={}", os::kStandardPath));
  std::vector<char*> environment = os::c_strings(variables);
  environ = environment.data();  // So that the search for the program uses this PATH, too.
  ::execvp(command.front().c_str(), os::c_strings(command).data());
  environ = nullptr;
  return fail_errno("cannot run " + command.front());
}

}  // namespace rota::node
