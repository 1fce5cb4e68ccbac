#include "os/quick_child.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstring>

#include "model/text.h"
#include "os/spawn.h"

namespace rota::os {
namespace {

using CallArguments = std::array<long, 4>;

constexpr std::size_t kPidDigits = 10;
constexpr std::uint64_t kNoSignals = 0;
constexpr const char* kShell = "/bin/sh";

// Gives minus the error's number, since errno is the parent's too.
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__)
constexpr bool kHasBareCalls = true;
long bare_call(long number, const CallArguments& arguments) {
  asm volatile("mov %4, %%r10; syscall"
               : "+a"(number)
               : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(arguments[3])
               : "rcx", "r10", "r11", "memory");
  return number;
}
#else
constexpr bool kHasBareCalls = false;
long bare_call(long /*number*/, const CallArguments& /*arguments*/) { return -ENOSYS; }
#endif

std::string as_reported(std::string_view attempt) {
  constexpr std::size_t kLongestAttempt = 2000;
  return printable(attempt.substr(0, kLongestAttempt));
}

long address_of(const void* pointer) { return reinterpret_cast<long>(pointer); }

// Each place where execvp() would try.
std::vector<std::string> places_of(const QuickChild::Program& program) {
  const std::string& name = program.command.front();
  if (name.empty() || name.find('/') != std::string::npos) return {name};
  std::string_view folders = "/bin:/usr/bin";
  for (const std::string_view entry : program.environment) {
    if (!entry.starts_with("PATH=")) continue;
    folders = entry.substr(entry.find('=') + 1);
    break;
  }
  std::vector<std::string> places;
  for (const std::string_view folder : split(folders, ':')) {
    places.push_back(folder.empty() ? name : compose("{}/{}", folder, name));
  }
  return places;
}

// Unlike strerror(), this only looks in a table.
const char* cause_of(long result) {
  const char* text = ::strerrordesc_np(static_cast<int>(-result));
  return text != nullptr ? text : "Unknown error";
}

bool is_not_here(long error) {
  return error == ENOENT || error == ENOTDIR || error == ESTALE || error == ENODEV ||
         error == ETIMEDOUT || error == EACCES;
}

// The program's peak memory will start at this process's peak, which this lowers to its present
// use.
void forget_peak_memory() {
  static const int kControl = ::open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);
  [[maybe_unused]] const ssize_t written = ::write(kControl, "5", 1);
}

std::vector<std::shared_ptr<QuickChild>>& children_under_way() {
  static std::vector<std::shared_ptr<QuickChild>> children;
  return children;
}

}  // namespace

std::shared_ptr<QuickChild> QuickChild::make() {
  if (!kHasBareCalls) return nullptr;
  forget_departed();
  auto child = std::make_shared<QuickChild>();
  child->work_->steps = {
      {SYS_setpgid},
      {SYS_rt_sigprocmask, {SIG_SETMASK, address_of(&kNoSignals), 0, sizeof kNoSignals}}};
  return child;
}

void QuickChild::forget_departed() {
  std::erase_if(children_under_way(), [](const std::shared_ptr<QuickChild>& child) {
    if (child->sharing_ != 0) return false;
    if (child->failed_attempt_ == nullptr) child->work_.reset();
    return true;
  });
}

const char* QuickChild::keep(const std::string& text) {
  return work_->texts.emplace_back(text).c_str();
}

void QuickChild::set_limit(int resource, rlimit limit) {
  work_->steps.push_back(
      {SYS_prlimit64, {0, resource, address_of(&work_->limits.emplace_back(limit))}});
}

void QuickChild::set_umask(mode_t mask) { work_->steps.push_back({SYS_umask, {mask}}); }

void QuickChild::enter_folder(const std::string& path, const std::string& attempt) {
  work_->steps.push_back({SYS_chdir, {address_of(keep(path))}, keep(as_reported(attempt))});
}

void QuickChild::open_as(int target, const std::string& path, int flags,
                         const std::string& attempt) {
  work_->steps.push_back({SYS_openat,
                          {AT_FDCWD, address_of(keep(path)), flags | O_CLOEXEC | O_NOCTTY, 0666},
                          keep(as_reported(attempt)),
                          target});
}

void QuickChild::copy(int source, int target) {
  work_->steps.push_back({SYS_dup3, {source, target}});
}

void QuickChild::close_from(int first) { work_->steps.push_back({SYS_close_range, {first, ~0U}}); }

void QuickChild::prepare(Program program) {
  Work& work = *work_;
  work.program = std::move(program);
  work.program.attempt = as_reported(work.program.attempt);
  work.paths = places_of(work.program);
  std::string& pid = work.program.environment.emplace_back(work.program.pid_variable + '=');
  pid.append(kPidDigits, '\0');
  work.pid_digits = &pid[pid.size() - kPidDigits];
  work.environment = c_strings(work.program.environment);
  work.arguments = c_strings(work.program.command);
  work.arguments.insert(work.arguments.begin(), const_cast<char*>(kShell));
}

Result<pid_t> QuickChild::start(Program program) {
  prepare(std::move(program));
  forget_peak_memory();
  const pid_t child =
      ::clone(run, work_->stack.data() + work_->stack.size(),
              CLONE_VM | CLONE_CHILD_CLEARTID | SIGCHLD, this, nullptr, nullptr, &sharing_);
  if (child < 0) return fail_errno("cannot start a process");
  children_under_way().push_back(shared_from_this());
  ::setpgid(child, 0);  // On both sides, because either may run first.
  return child;
}

int QuickChild::run(void* self) {
  QuickChild& child = *static_cast<QuickChild*>(self);
  Work& work = *child.work_;
  for (const Step& step : work.steps) {
    const long result = bare_call(step.call, step.arguments);
    if (result < 0 && step.attempt != nullptr) {
      return child.give_up(step.attempt, cause_of(result), result == -ENOENT && step.target >= 0);
    }
    if (step.target >= 0) bare_call(SYS_dup3, {result, step.target});
  }
  std::to_chars(work.pid_digits, work.pid_digits + kPidDigits, bare_call(SYS_getpid, {}));
  const long result = child.execute();
  const char* name = work.program.command.front().c_str();
  const bool no_loader = result == -ENOENT && std::strchr(name, '/') != nullptr &&
                         bare_call(SYS_faccessat, {AT_FDCWD, address_of(name), F_OK}) == 0;
  return child.give_up(work.program.attempt.c_str(),
                       no_loader ? work.program.no_loader : cause_of(result), result == -ENOENT);
}

long QuickChild::execute() {
  Work& work = *work_;
  const long environment = address_of(work.environment.data());
  long result = -ENOENT;
  bool denied = false;
  for (std::string& path : work.paths) {
    result = bare_call(SYS_execve,
                       {address_of(path.c_str()), address_of(&work.arguments[1]), environment});
    if (result == -ENOEXEC) {
      work.arguments[1] = path.data();
      return bare_call(SYS_execve,
                       {address_of(kShell), address_of(work.arguments.data()), environment});
    }
    if (!is_not_here(-result)) return result;
    denied = denied || result == -EACCES;
  }
  return denied ? -EACCES : result;
}

int QuickChild::give_up(const char* attempt, const char* cause, bool missing) {
  failed_attempt_ = attempt;
  failure_cause_ = cause;
  missing_ = missing;
  if (const std::string& prefix = work_->program.complaint_prefix; !prefix.empty()) {
    const auto part = [](const char* text) {
      return iovec{const_cast<char*>(text), std::strlen(text)};
    };
    const std::array line{part(prefix.c_str()), part(attempt), part(": "), part(cause), part("\n")};
    bare_call(SYS_writev, {STDERR_FILENO, address_of(line.data()), std::ssize(line)});
  }
  return missing_ ? 127 : 126;
}

std::optional<Error> QuickChild::failure() const {
  if (sharing_ != 0 || failed_attempt_ == nullptr) return std::nullopt;
  return Error{compose("{}: {}", failed_attempt_, failure_cause_),
               missing_ ? ErrorKind::NotFound : ErrorKind::System};
}

}  // namespace rota::os
