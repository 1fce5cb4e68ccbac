#include "web/child.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/keyctl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <optional>

#include "model/text.h"
#include "model/time_text.h"
#include "os/error_report.h"
#include "os/files.h"
#include "os/groups.h"
#include "os/spawn.h"

namespace rota::web {
namespace {

constexpr std::size_t kMostChildOutput = std::size_t{64} << 20U;
constexpr std::size_t kMostChildError = 4096;

// The statuses of a child that never became its program.
enum ChildMishap : std::uint8_t { NoHome = 121, NoIdentity, LongArguments, NoProgram };

// All that a forked child needs, since it may not allocate.
struct ChildLaunch {
  const Caller& caller;
  const char* folder = nullptr;
  std::optional<std::vector<gid_t>> groups;  // Empty if it stays who the server is.
  std::array<int, os::kErrorReportDescriptor + 1> descriptors{};
  std::vector<char*> arguments;
  std::vector<char*> environment;
};

bool become_user(const Caller& caller, const std::vector<gid_t>& groups) {
  // The keyring of root's session would go along, with its Kerberos tickets. This comes first, or
  // the user's quota of keys could make it fail. Where the call is barred, it is for the user too.
  const bool left_keyring = ::syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, nullptr) >= 0 ||
                            errno == ENOSYS || errno == EPERM;
  // However lax root's shell is, a user's new files are not for others to write.
  constexpr mode_t kOthersWrite = S_IWGRP | S_IWOTH;
  ::umask(::umask(kOthersWrite) | kOthersWrite);
  return left_keyring && ::setgroups(groups.size(), groups.data()) == 0 &&
         ::setgid(caller.group) == 0 && ::setuid(caller.uid) == 0;
}

[[noreturn]] void become_child(ChildLaunch& launch) {
  ::setsid();
  // First out of the way, since one may have another's number.
  const int count = static_cast<int>(launch.descriptors.size());
  for (int& descriptor : launch.descriptors) descriptor = ::fcntl(descriptor, F_DUPFD, count);
  int target = 0;
  for (const int descriptor : launch.descriptors) {
    if (::dup2(descriptor, target++) < 0) ::_exit(NoProgram);
  }
  os::close_from(count);
  const struct sigaction usual {};
  for (int number = 1; number < NSIG; ++number) ::sigaction(number, &usual, nullptr);
  const sigset_t none{};
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  if (launch.groups && !become_user(launch.caller, *launch.groups)) ::_exit(NoIdentity);
  if (::chdir(launch.folder) != 0) ::_exit(NoHome);
  ::execve(launch.arguments.front(), launch.arguments.data(), launch.environment.data());
  ::_exit(errno == E2BIG ? LongArguments : NoProgram);
}

std::vector<std::string> child_environment(const Caller& caller, const ChildOrder& order,
                                           const std::string& programs) {
  std::vector<std::string> environment = {
      "HOME=" + caller.home,    "USER=" + caller.name,
      "LOGNAME=" + caller.name, "SHELL=" + caller.shell,
      "LANG=C.UTF-8",           compose("PATH={}:/usr/local/bin:/usr/bin:/bin", programs)};
  const auto set = [&environment](const std::string& entry) {
    const std::string prefix = entry.substr(0, entry.find('=') + 1);
    std::erase_if(environment, [&](const std::string& old) { return old.starts_with(prefix); });
    environment.push_back(entry);
  };
  const auto inherit = [&set](const char* name) {
    if (const char* value = std::getenv(name)) set(compose("{}={}", name, value));
  };
  inherit("TZ");
  if (caller.uid == ::geteuid()) {
    for (const char* name : {"PATH", "LD_LIBRARY_PATH", "TMPDIR", "XDG_CONFIG_HOME"}) inherit(name);
  }
  for (const std::string& entry : order.environment) set(entry);
  return environment;
}

std::chrono::nanoseconds cpu_time_of(pid_t process) {
  clockid_t clock{};
  timespec used{};
  if (process > 0 && ::clock_getcpuclockid(process, &clock) == 0) ::clock_gettime(clock, &used);
  return std::chrono::seconds{used.tv_sec} + std::chrono::nanoseconds{used.tv_nsec};
}

void collect_from(os::Descriptor& source, std::string& pending) {
  std::array<char, 65536> block;  // NOLINT(*-member-init): read() fills it.
  const ssize_t count = ::read(source.get(), block.data(), block.size());
  if (count > 0) pending.append(block.data(), static_cast<std::size_t>(count));
  if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) source.reset();
}

}  // namespace

Result<std::shared_ptr<Child>> Child::start(const Caller& caller, const ChildOrder& order,
                                            std::shared_ptr<void> turn) {
  const Result<std::string> program = os::program_beside_this(order.program);
  if (!program) return pass_on(program);
  std::vector<std::string> words = {*program};
  words.insert(words.end(), order.arguments.begin(), order.arguments.end());
  const std::vector<std::string> environment =
      child_environment(caller, order, os::parent_path(*program));
  const auto has_null = [](const std::string& word) {
    return word.find('\0') != std::string::npos;
  };
  if (std::ranges::any_of(words, has_null) || std::ranges::any_of(environment, has_null))
    return fail("the request holds a null character; leave it out");

  std::array<os::Pipe, 3> pipes;
  for (os::Pipe& pipe : pipes) {
    Result<os::Pipe> made = os::make_pipe();
    if (!made) return pass_on(made);
    pipe = std::move(*made);
  }
  Result<os::Descriptor> report = os::memory_file(os::kErrorReportName.data());
  if (!report) return pass_on(report);
  ChildLaunch launch{.caller = caller,
                     .folder = order.files == FileUse::FromHome ? caller.home.c_str() : "/",
                     .descriptors = {pipes[0].read_end.get(), pipes[1].write_end.get(),
                                     pipes[2].write_end.get(), report->get()},
                     .arguments = os::c_strings(words),
                     .environment = os::c_strings(environment)};
  if (caller.uid != ::geteuid()) launch.groups = os::group_ids(caller.name, caller.group);

  auto child = std::make_shared<Child>();
  const pid_t pid = ::fork();
  if (pid == 0) become_child(launch);
  if (pid < 0) return fail_errno("cannot start " + *program);
  child->pid_ = pid;
  child->input_ = std::move(pipes[0].write_end);
  child->output_ = std::move(pipes[1].read_end);
  child->errors_ = std::move(pipes[2].read_end);
  child->report_ = std::move(*report);
  for (const os::Descriptor* end : {&child->input_, &child->output_, &child->errors_})
    os::set_nonblocking(end->get());
  child->limit_ = order.limit;
  child->deadline_ = Clock::now() + order.limit;
  child->turn_ = std::move(turn);
  return child;
}

// One that hangs in the kernel keeps this thread and its turn, which bounds how many can.
Child::~Child() {
  signal(SIGKILL);
  if (const pid_t pid = pid_.exchange(-1); pid > 0) ::waitpid(pid, nullptr, 0);
}

void Child::signal(int number) const {
  // It has no group until it has called setsid().
  if (const pid_t pid = pid_; pid > 0 && ::kill(-pid, number) != 0) ::kill(pid, number);
}

Failure Child::overdue() const {
  return fail(ErrorKind::Unavailable,
              "the command took more than {} and was stopped; check whether it had its effect, "
              "and try again",
              format_duration(limit_));
}

Result<void> Child::pump(Clock::time_point until, bool writing) {
  const Clock::time_point now = Clock::now();
  if (now >= deadline_) return overdue();
  const Duration wait = std::clamp<Duration>(
      std::chrono::ceil<Duration>(std::min(until, deadline_) - now), {}, std::chrono::hours{1});
  std::array<pollfd, 3> watched = {{{.fd = output_.get(), .events = POLLIN},
                                    {.fd = errors_.get(), .events = POLLIN},
                                    {.fd = writing ? input_.get() : -1, .events = POLLOUT}}};
  ::poll(watched.data(), watched.size(), static_cast<int>(wait.count()));
  if (watched[0].revents != 0) collect_from(output_, pending_output_);
  if (watched[1].revents != 0) collect_from(errors_, pending_errors_);
  if (pending_output_.size() + pending_errors_.size() <= kMostChildOutput) return {};
  return fail("the answer is past the limit of {} MiB; ask for less", kMostChildOutput >> 20U);
}

Result<void> Child::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(input_.get(), bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EAGAIN && errno != EINTR) {
      return fail(ErrorKind::WrongState, "the command has stopped reading its input");
    } else if (Result<void> pumped = pump(deadline_, true); !pumped) {
      return pumped;
    }
  }
  return {};
}

void Child::close_input() { input_.reset(); }

Result<ChildPiece> Child::next(Duration patience) {
  using Kind = ChildPiece::Kind;
  const Clock::time_point until = Clock::now() + patience;
  for (bool looked = false;; looked = true) {
    if (!pending_output_.empty())
      return ChildPiece{Kind::Output, std::exchange(pending_output_, {})};
    if (!pending_errors_.empty())
      return ChildPiece{Kind::Errors, std::exchange(pending_errors_, {})};
    if (!output_ && !errors_) return ChildPiece{Kind::End};
    if (looked && Clock::now() >= until) return ChildPiece{Kind::Quiet};
    if (const Result<void> pumped = pump(until, false); !pumped) return pass_on(pumped);
  }
}

Result<int> Child::reap() {
  if (pid_ < 0) return fail(ErrorKind::WrongState, "the command has already ended");
  const auto exit = os::wait_for(pid_, std::chrono::ceil<Duration>(deadline_ - Clock::now()));
  if (!exit) return overdue();
  pid_ = -1;
  return exit->shell_status();
}

Error Child::failure(int status) const {
  std::string record(kMostChildError, '\0');
  if (const ssize_t count = ::pread(report_.get(), record.data(), record.size(), 0); count > 1) {
    record.resize(static_cast<std::size_t>(count));
    return {record.substr(1), static_cast<ErrorKind>(record.front() - '0')};
  }
  std::string said{trim(std::string_view{pending_errors_}.substr(0, kMostChildError))};
  if (constexpr std::string_view kPrefix = "rota: "; said.starts_with(kPrefix))
    said.erase(0, kPrefix.size());
  if (!said.empty()) return {said, ErrorKind::System};
  switch (status) {
    case NoHome:
      return {"your home folder cannot be entered on the server's host; tell an admin",
              ErrorKind::WrongState};
    case NoIdentity: return {"the server cannot act as you; tell an admin", ErrorKind::System};
    case LongArguments: return {"a value is too long for a command line; put it in a script"};
    case NoProgram:
      return {"the server cannot start Rota's programs as you; tell an admin", ErrorKind::System};
    default: return {compose("the command ended with status {}", status), ErrorKind::System};
  }
}

Result<std::string> Child::finish() {
  close_input();
  while (output_ || errors_) {
    if (const Result<void> pumped = pump(deadline_, false); !pumped) return pass_on(pumped);
  }
  cpu_time_ = cpu_time_of(pid_);
  const Result<int> status = reap();
  if (!status) return pass_on(status);
  turn_.reset();
  if (*status != 0) return Failure{failure(*status)};
  return std::move(pending_output_);
}

}  // namespace rota::web
