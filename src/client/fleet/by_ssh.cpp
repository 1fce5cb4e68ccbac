#include "client/fleet/by_ssh.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <list>

#include "client/typing_slips.h"
#include "model/text.h"
#include "os/admin_environment.h"
#include "os/poll_set.h"
#include "os/spawn.h"
#include "os/unix_socket.h"

namespace rota::client {
namespace {

constexpr std::size_t kSshFanOut = 64;
constexpr std::size_t kSshPart = std::size_t{256} << 10U;
constexpr Duration kLoginTime = std::chrono::seconds{20};
constexpr Duration kSshPoll{50};
// Printed on both streams before the command starts. What comes before it is a banner, a profile's
// chatter or ssh's complaint.
constexpr std::string_view kBeginMark = "rota-exec-begins\n";

// `timeout` leads a process group, and kills all of it. The watcher does so when sshd's process for
// the session, the shell's parent, ends first. The shell's own report of a kill is silenced.
constexpr std::string_view kFarSide = R"(cd /; echo "$1"; echo "$1" >&2; shift
exec 3<&0 4>&2 2>/dev/null
"$@" <&3 2>&4 3<&- 4>&- &
command=$!
exec <&- >/dev/null 3<&- 4>&-
(while kill -0 $PPID; do sleep 1; done; kill -9 -$command) &
watcher=$!
wait $command; status=$?
kill $watcher; exit $status)";

std::vector<std::string> ssh_line(const std::string& host, const FleetCommand& command) {
  std::vector<std::string> far{"sh", "-c", std::string{kFarSide}, "rota-exec"};
  far.insert(far.end(), {std::string{trim(kBeginMark)}, "env", "-i"});
  for (std::string& variable : os::admin_environment(host, "root", "/root"))
    far.push_back(std::move(variable));
  const double seconds = std::chrono::duration<double>{command.timeout}.count();
  far.insert(far.end(), {"timeout", "-s", "KILL", compose("{:.3f}", seconds)});
  far.insert(far.end(), command.words.begin(), command.words.end());
  std::vector<std::string> line{"ssh", "-T", "-l", "root"};
  for (const char* option : {"BatchMode=yes", "ConnectTimeout=10", "ServerAliveInterval=10"})
    line.insert(line.end(), {"-o", option});
  line.insert(line.end(), {"--", host, "exec", shell_line(far)});
  return line;
}

bool cut_to_mark(std::string& output) {
  const std::size_t at = output.find(kBeginMark);
  if (at != std::string::npos) output.erase(0, at + kBeginMark.size());
  return at != std::string::npos;
}

class SshCall {
 public:
  SshCall(FleetRun& run, HostOutcome& outcome) : run_(run), outcome_(outcome) {
    if (const Result<void> started = start(); !started) unreached(started.error().message);
  }

  bool done() const { return process_ == 0; }

  void watch(os::PollSet& events) {
    if (input_ && unsent_.bytes.empty()) {
      unsent_ = run_.input(input_at_, kSshPart);
      input_at_ += unsent_.bytes.size();
      if (unsent_.bytes.empty() && unsent_.last) input_.reset();
    }
    if (input_ && !unsent_.bytes.empty()) events.watch(input_.get(), POLLOUT, [this] { feed(); });
    if (out_) events.watch(out_.get(), POLLIN, [this] { read(out_, outcome_.out); });
    if (err_) events.watch(err_.get(), POLLIN, [this] { read(err_, outcome_.err); });
  }

  void look() {
    if (!began_ && outcome_.err.find(kBeginMark) != std::string::npos) {
      began_ = true;
      deadline_ = os::Clock::now() + run_.command().timeout + kLoginTime;
    }
    if (const std::optional<Error> why = run_.stopped()) return kill(*why);
    if (outcome_.out.size() + outcome_.err.size() > wire::kMostCommandOutput) {
      return kill(
          {compose("it was killed at the limit of {} MiB of output; have it write to a file",
                   wire::kMostCommandOutput >> 20U)});
    }
    if (os::Clock::now() >= deadline_) {
      kill(run_.timed_out());
      if (!began_) unreached("no login in time");
    } else if (!out_ && !err_) {
      if (const std::optional<ExitStatus> exit = os::wait_for(process_, kSshPoll)) conclude(*exit);
    }
  }

 private:
  Result<void> start() {
    // A socket, so that a write after ssh has ended raises no signal.
    auto input = os::make_socket_pair();
    if (!input) return pass_on(input);
    Result<os::Pipe> out = os::make_pipe();
    if (!out) return pass_on(out);
    Result<os::Pipe> err = os::make_pipe();
    if (!err) return pass_on(err);
    const Result<pid_t> process =
        os::spawn({.program = "ssh",
                   .arguments = ssh_line(outcome_.host, run_.command()),
                   .descriptors = {input->second.get(), out->write_end.get(), err->write_end.get()},
                   .new_session = true});
    if (!process) return pass_on(process);
    process_ = *process;
    input_ = std::move(input->first);
    out_ = std::move(out->read_end);
    err_ = std::move(err->read_end);
    return {};
  }

  void feed() {
    std::string& bytes = unsent_.bytes;
    const ssize_t count =
        ::send(input_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count >= 0) bytes.erase(0, static_cast<std::size_t>(count));
    if (count < 0 && errno != EAGAIN && errno != EINTR) input_.reset();
  }

  void read(os::Descriptor& pipe, std::string& output) {
    std::array<char, 65536> piece;  // NOLINT(*-member-init): read() fills it.
    const ssize_t count = ::read(pipe.get(), piece.data(), piece.size());
    if (count > 0) {
      output.append(piece.data(), static_cast<std::size_t>(count));
      run_.count_output(static_cast<std::size_t>(count));
    } else if (count == 0 || errno != EINTR) {
      pipe.reset();
    }
  }

  void kill(Error why) {
    ::kill(-process_, SIGKILL);
    os::wait_for(std::exchange(process_, 0), kLoginTime);
    cut_to_mark(outcome_.out);
    cut_to_mark(outcome_.err);
    outcome_.by_ssh = began_;
    outcome_.error = std::move(why);
  }

  void conclude(ExitStatus exit) {
    process_ = 0;
    const bool began_out = cut_to_mark(outcome_.out);
    if (!cut_to_mark(outcome_.err) && !began_out) {
      const std::string_view complaint = trim(split(trim(outcome_.err), '\n').back());
      return unreached(complaint.empty() ? compose("status {}", exit.shell_status())
                                         : std::string{complaint});
    }
    outcome_.by_ssh = true;
    outcome_.exit = exit;
    outcome_.error.reset();
    if (exit.code == 128 + SIGKILL && os::Clock::now() - started_ >= run_.command().timeout)
      outcome_.error = run_.timed_out();
  }

  void unreached(const std::string& why) {
    outcome_.out.clear();
    outcome_.err.clear();
    outcome_.error = Error{compose("{}ssh failed: {}", earlier_, why), ErrorKind::Unavailable};
  }

  FleetRun& run_;
  HostOutcome& outcome_;
  std::string earlier_ = outcome_.error ? outcome_.error->message + ", and " : "";
  os::Instant started_ = os::Clock::now();
  os::Instant deadline_ = started_ + kLoginTime;
  bool began_ = false;
  pid_t process_ = 0;
  os::Descriptor input_;
  os::Descriptor out_;
  os::Descriptor err_;
  InputPart unsent_;
  std::uint64_t input_at_ = 0;
};

}  // namespace

void run_through_ssh(FleetRun& run, const std::vector<HostOutcome*>& outcomes) {
  std::list<SshCall> calls;
  os::PollSet events;
  for (auto next = outcomes.begin(); next != outcomes.end() || !calls.empty();) {
    for (; next != outcomes.end() && calls.size() < kSshFanOut; ++next) {
      if (const std::optional<Error> why = run.stopped()) {
        (*next)->error = why;
      } else if (calls.emplace_back(run, **next).done()) {
        calls.pop_back();
      }
    }
    for (SshCall& call : calls) call.watch(events);
    events.at(os::Clock::now() + kSshPoll, [] {});
    events.wait();
    for (SshCall& call : calls) call.look();
    calls.remove_if([](const SshCall& call) { return call.done(); });
  }
}

}  // namespace rota::client
