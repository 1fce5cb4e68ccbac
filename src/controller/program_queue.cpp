#include "controller/program_queue.h"

#include <spawn.h>
#include <spdlog/spdlog.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "model/result.h"
#include "model/text.h"

namespace rota::controller {
namespace {

constexpr std::size_t kMostAtOnce = 4;
constexpr std::size_t kFewWaiting = 100;
constexpr std::chrono::seconds kProgramTime{60};
constexpr Duration kSilenceTime = std::chrono::minutes{1};
// A start that fails costs the loop as much as any other, and a whole queue may fail.
constexpr Duration kPauseAfterFailure{10};

std::size_t memory_of(const Program& program) {
  std::size_t bytes = sizeof program + program.variables.size() + program.input.size();
  for (const std::string& word : program.arguments) bytes += sizeof(std::string) + word.size();
  return bytes;
}

// A daemon's PATH often lacks the folder that sendmail is in.
std::string search_path() {
  const char* path = std::getenv("PATH");
  return compose("{}:/usr/sbin:/usr/lib", path != nullptr ? path : "/usr/bin:/bin");
}

Result<std::string> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  const std::string folders = search_path();
  for (const std::string_view folder : split(folders, ':')) {
    std::string path = compose("{}/{}", folder, name);
    if (folder.starts_with('/') && ::access(path.c_str(), X_OK) == 0) return path;
  }
  return fail("it is not installed");
}

// In a process group of its own, so that a time-out reaches its children.
Result<int> spawn(const std::string& path, Program& program) {
  std::vector<char*> arguments;
  arguments.reserve(program.arguments.size() + 1);
  for (std::string& word : program.arguments) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  program.set_variable("PATH", search_path());
  std::vector<char*> variables;
  for (std::size_t at = 0; at < program.variables.size(); at = program.variables.find('\0', at) + 1)
    variables.push_back(&program.variables[at]);
  variables.push_back(nullptr);

  const int file = ::memfd_create("notice", MFD_CLOEXEC);
  if (file < 0) return fail_errno("cannot hold its input");
  int pid = 0;
  errno = EIO;
  if (::pwrite(file, program.input.data(), program.input.size(), 0) == std::ssize(program.input)) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, file, STDIN_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    errno = ::posix_spawn(&pid, path.c_str(), &actions, &attributes, arguments.data(),
                          variables.data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
  }
  Result<int> result = errno == 0 ? Result<int>{pid} : fail_errno("cannot start it");
  ::close(file);
  return result;
}

}  // namespace

void Program::set_variable(std::string_view name, std::string_view value) {
  variables.append(name).append("=").append(value.substr(0, value.find('\0'))).push_back('\0');
}

ProgramQueue::~ProgramQueue() {
  for (Child& child : children_) {
    child.watch.reset();
    ::close(child.descriptor);
  }
}

bool ProgramQueue::admits(UserId owner) {
  if (used_ < memory_) return true;
  const auto own = waiting_.find(owner);
  if (used_ < 2 * memory_ && (own == waiting_.end() || own->second.size() < kFewWaiting))
    return true;
  complain("one was dropped, since too many are waiting");
  return false;
}

void ProgramQueue::add(Program program) {
  program.variables.shrink_to_fit();
  program.input.shrink_to_fit();
  used_ += memory_of(program);
  waiting_[program.owner].push_back(std::move(program));
  start_waiting();
}

ProgramQueue::Waiting::iterator ProgramQueue::next_owner() {
  auto owner = waiting_.upper_bound(last_owner_);
  for (std::size_t tried = 0; tried < waiting_.size(); ++tried, ++owner) {
    if (owner == waiting_.end()) owner = waiting_.begin();
    const JobId job = owner->second.front().job;
    if (job == JobId{} || std::ranges::count(children_, job, &Child::job) == 0) return owner;
  }
  return waiting_.end();
}

void ProgramQueue::start_waiting() {
  while (!pause_ && children_.size() < kMostAtOnce) {
    const auto owner = next_owner();
    if (owner == waiting_.end()) return;
    last_owner_ = owner->first;
    used_ -= memory_of(owner->second.front());
    Program program = std::move(owner->second.front());
    owner->second.pop_front();
    if (owner->second.empty()) waiting_.erase(owner);
    start(std::move(program));
  }
}

void ProgramQueue::start(Program program) {
  const std::string& name = program.arguments.front();
  const Result<int> pid =
      find_program(name).and_then([&](const std::string& path) { return spawn(path, program); });
  const int descriptor = pid ? static_cast<int>(::syscall(SYS_pidfd_open, *pid, 0)) : -1;
  if (descriptor < 0) {
    complain(compose("{}: {}", name, pid ? "it cannot be watched" : pid.error().message));
    pause_ = loop_.after(kPauseAfterFailure, [this] {
      pause_.reset();
      start_waiting();
    });
    return;
  }
  const auto child = children_.insert(children_.end(), {name, program.job, *pid, descriptor});
  child->watch = loop_.on_readable(descriptor, [this, child] { reap(child); });
  child->timer = loop_.after(kProgramTime, [child] {
    child->timed_out = true;
    ::kill(-child->pid, SIGKILL);
  });
}

void ProgramQueue::reap(std::list<Child>::iterator child) {
  int status = 0;
  ::waitpid(child->pid, &status, 0);
  if (child->timed_out) {
    complain(compose("{} was killed after {} s", child->name, kProgramTime.count()));
  } else if (status != 0) {
    complain(compose("{} failed with status {}", child->name,
                     WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status)));
  }
  child->watch.reset();
  ::close(child->descriptor);
  children_.erase(child);
  start_waiting();
}

void ProgramQueue::complain(std::string trouble) {
  if (!silence_) silence_ = loop_.after(kSilenceTime, [this] { sum_up_troubles(); });
  const auto [known, is_new] = troubles_.try_emplace(std::move(trouble));
  if (is_new) return spdlog::error("{}: {}", purpose_, known->first);
  ++known->second;
}

void ProgramQueue::sum_up_troubles() {
  silence_.reset();
  for (const auto& [trouble, repeats] : std::exchange(troubles_, {})) {
    if (repeats > 0) spdlog::error("{}: {} ({} more times)", purpose_, trouble, repeats);
  }
}

}  // namespace rota::controller
