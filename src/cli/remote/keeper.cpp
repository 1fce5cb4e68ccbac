// The keeper: on the cluster and as the user, it runs one command for another machine. Its stdin
// and stdout carry the messages, and the end of its stdin ends the command.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "cli/output.h"
#include "cli/remote/commands.h"
#include "cli/remote/kept_command.h"
#include "os/poll_set.h"
#include "os/spawn.h"

namespace rota::cli::remote {
namespace {

constexpr std::size_t kMostUnsent = std::size_t{256} << 10U;
constexpr Duration kTimeToHangUp = std::chrono::seconds{3};

enum class Flow : std::uint8_t { Some, None, Closed };

Flow read_some(int descriptor, std::string& bytes) {
  std::array<char, 65536> block;  // NOLINT(*-member-init): read() fills it.
  const ssize_t count = ::read(descriptor, block.data(), block.size());
  if (count <= 0) return count < 0 && errno == EAGAIN ? Flow::None : Flow::Closed;
  bytes.append(block.data(), static_cast<std::size_t>(count));
  return Flow::Some;
}

Flow write_some(int descriptor, std::string& bytes) {
  const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
  if (count < 0) return errno == EAGAIN ? Flow::None : Flow::Closed;
  bytes.erase(0, static_cast<std::size_t>(count));
  return Flow::Some;
}

class Keeper {
 public:
  void run(os::SignalReader& signals) {
    while (!forsaken_ && (!ended_ || !unsent_.empty())) {
      os::PollSet events;
      events.watch(signals.descriptor(), POLLIN, [&] { take_signals(signals); });
      watch_channel(events);
      if (command_ && !ended_) watch_command(events);
      events.wait();
      if (exit_ && !ended_) finish();
    }
    if (!command_ || exit_) return;
    const pid_t command = command_->pid;
    command_.reset();  // So that it does not wait for its output to be read.
    ::kill(-command, SIGHUP);
    if (!os::wait_for(command, kTimeToHangUp)) ::kill(-command, SIGKILL);
  }

 private:
  void say(const FromKeeper& message) { unsent_ += framed(message); }

  void end_with(ExitStatus exit) {
    say(Ended{exit});
    ended_ = true;
  }

  void refuse(const Error& error) {
    say(Printed{Outlet::Errors, compose("rota: {}\n", error.message)});
    end_with({.code = kFailure});
  }

  void take_signals(os::SignalReader& signals) {
    while (const auto received = signals.next())
      forsaken_ = forsaken_ || (received->signal != SIGCHLD && received->signal != SIGPIPE);
    int status = 0;
    if (command_ && !exit_ && ::waitpid(command_->pid, &status, WNOHANG) > 0)
      exit_ = os::exit_status(status);
  }

  void watch_channel(os::PollSet& events) {
    events.watch(STDIN_FILENO, POLLIN, [this] {
      forsaken_ = forsaken_ || read_some(STDIN_FILENO, unread_) == Flow::Closed;
      take_messages();
    });
    if (unsent_.empty()) return;
    events.watch(STDOUT_FILENO, POLLOUT, [this] {
      forsaken_ = forsaken_ || write_some(STDOUT_FILENO, unsent_) == Flow::Closed;
    });
  }

  void take_messages() {
    while (!ended_ && !forsaken_) {
      Result<std::optional<ToKeeper>> message = take_message<ToKeeper>(unread_);
      if (!message) return refuse(message.error());
      if (!*message) return;
      std::visit([this](auto& each) { take(std::move(each)); }, **message);
    }
    unread_.clear();
  }

  void take(Begin begin) {
    if (command_) return;
    Result<KeptCommand> started = start_kept_command(std::move(begin));
    if (!started) return refuse(started.error());
    command_ = std::move(*started);
    if (!command_->warning.empty())
      say(Printed{Outlet::Errors, compose("rota: warning: {}\n", command_->warning)});
  }

  void take(const Typed& typed) {
    if (!command_ || !command_->input) return;
    input_ += typed.bytes;
    input_ends_ = typed.bytes.empty();
    if (input_.size() > 2 * kInputWindow) forsaken_ = true;
    if (input_ends_ && input_.empty()) command_->input.reset();
  }

  void take(Signalled signalled) {
    if (command_ && !exit_) ::kill(command_->pid, signalled.signal);
  }

  void take(launch::WindowSize window) {
    if (command_) command_->resize(window);
  }

  std::array<std::pair<os::Descriptor*, Outlet>, 3> outlets() {
    return {{{&command_->errors, Outlet::Errors},
             {&command_->output, Outlet::Output},
             {&command_->terminal, command_->terminal_outlet}}};
  }

  Flow pass_output(os::Descriptor& from, Outlet outlet) {
    Printed printed{outlet};
    const Flow flow = from ? read_some(from.get(), printed.bytes) : Flow::Closed;
    if (flow == Flow::Closed) from.reset();
    if (flow == Flow::Some) say(printed);
    return flow;
  }

  void pass_input() {
    const std::size_t before = input_.size();
    const Flow flow = write_some(command_->input.get(), input_);
    if (flow == Flow::Some) say(Taken{taken_ += before - input_.size()});
    if (flow == Flow::Closed || (input_.empty() && input_ends_)) command_->input.reset();
  }

  void watch_command(os::PollSet& events) {
    if (unsent_.size() >= kMostUnsent) return;
    if (command_->input && !input_.empty())
      events.watch(command_->input.get(), POLLOUT, [this] { pass_input(); });
    for (const auto& outlet : outlets()) {
      if (!*outlet.first) continue;
      events.watch(outlet.first->get(), POLLIN,
                   [this, outlet] { pass_output(*outlet.first, outlet.second); });
    }
  }

  // What is in the pipes now. A process that it left behind is not waited for.
  void finish() {
    const std::size_t most = unsent_.size() + (4 * kInputWindow);
    for (const auto& [from, outlet] : outlets()) {
      while (unsent_.size() < most && pass_output(*from, outlet) == Flow::Some) {
      }
    }
    end_with(*exit_);
  }

  std::string unread_;
  std::string unsent_;
  bool forsaken_ = false;
  bool ended_ = false;  // The last message has been said.
  std::optional<KeptCommand> command_;
  std::optional<ExitStatus> exit_;
  std::string input_;
  bool input_ends_ = false;
  std::uint64_t taken_ = 0;
};

}  // namespace

int keep_command(const std::vector<std::string>& /*arguments*/) {
  Result<os::SignalReader> signals =
      os::SignalReader::open({SIGCHLD, SIGPIPE, SIGTERM, SIGHUP, SIGINT});
  if (!signals) return report(signals.error());
  os::set_nonblocking(STDIN_FILENO);
  os::set_nonblocking(STDOUT_FILENO);
  // What it holds is what one round trip can carry.
  ::fcntl(STDOUT_FILENO, F_SETPIPE_SZ, 1 << 20);
  Keeper{}.run(*signals);
  return 0;
}

}  // namespace rota::cli::remote
