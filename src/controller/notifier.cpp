#include "controller/notifier.h"

#include <fcntl.h>
#include <spawn.h>
#include <spdlog/spdlog.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "model/text.h"

namespace rota::controller {
namespace {

constexpr std::size_t kMostAtOnce = 4;
constexpr std::size_t kMostWaiting = 10'000;
constexpr Duration kTimeout = std::chrono::seconds{60};

std::vector<char*> pointers(std::vector<std::string>& words) {
  std::vector<char*> result;
  result.reserve(words.size() + 1);
  for (std::string& word : words) result.push_back(word.data());
  result.push_back(nullptr);
  return result;
}

std::string search_path() {
  const char* path = std::getenv("PATH");
  return compose("{}:/usr/sbin:/usr/lib", path != nullptr ? path : "/usr/bin:/bin");
}

// A daemon's PATH often lacks the folder that sendmail is in.
std::string find_sendmail() {
  const std::string folders = search_path();
  for (const std::string_view folder : split(folders, ':')) {
    std::string path = compose("{}/sendmail", folder);
    if (folder.starts_with('/') && ::access(path.c_str(), X_OK) == 0) return path;
  }
  return "/usr/sbin/sendmail";
}

// In a process group of its own, so that a time-out reaches its children.
Result<int> spawn(std::vector<std::string> arguments, std::vector<std::string> variables,
                  const std::string& input) {
  const int file = ::memfd_create("notice", MFD_CLOEXEC);
  if (file < 0) return fail_errno("cannot hold its input");
  int pid = 0;
  errno = EIO;
  if (::pwrite(file, input.data(), input.size(), 0) == std::ssize(input)) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, file, STDIN_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    errno = ::posix_spawn(&pid, arguments.front().c_str(), &actions, &attributes,
                          pointers(arguments).data(), pointers(variables).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
  }
  Result<int> result = errno == 0 ? Result<int>{pid} : fail_errno("cannot start it");
  ::close(file);
  return result;
}

}  // namespace

Notifier::~Notifier() {
  for (Child& child : children_) {
    child.watch.reset();
    ::close(child.descriptor);
  }
}

void Notifier::tell(const Settings& settings, const core::NotifyAdmins& news) {
  // The reason may be a script's output, which must not be able to add a line to a mail's header.
  const std::string reason = printable(news.reason);
  spdlog::warn("{} is {}: {}", news.node, news.state, reason);
  if (waiting_.size() >= kMostWaiting) return;
  const HealthSettings& health = settings.site.health;
  if (!health.notify_script.empty()) {
    waiting_.push_back(
        {.arguments = {health.notify_script, news.node, news.state, reason},
         .variables = {"ROTA_CLUSTER_NAME=" + settings.cluster_name, "ROTA_NODE=" + news.node,
                       "ROTA_STATE=" + news.state, "ROTA_REASON=" + reason}});
  }
  if (!health.notify_mail.empty()) {
    Program mail{
        .arguments = {find_sendmail(), "-oi", "--"},
        .input = compose("To: {0}\nSubject: [{1}] {2} is {3}\nAuto-Submitted: auto-generated\n"
                         "Content-Type: text/plain; charset=utf-8\n\n{2} is {3}: {4}\n",
                         join(health.notify_mail, ", "), settings.cluster_name, news.node,
                         news.state, reason)};
    mail.arguments.insert(mail.arguments.end(), health.notify_mail.begin(),
                          health.notify_mail.end());
    waiting_.push_back(std::move(mail));
  }
  start_waiting();
}

void Notifier::start_waiting() {
  for (; !waiting_.empty() && children_.size() < kMostAtOnce; waiting_.pop_front()) {
    start(waiting_.front());
  }
}

void Notifier::start(const Program& program) {
  const std::string& name = program.arguments.front();
  std::vector<std::string> variables = program.variables;
  variables.push_back("PATH=" + search_path());
  const Result<int> pid = spawn(program.arguments, std::move(variables), program.input);
  if (!pid) return spdlog::error("notifying by {}: {}", name, pid.error().message);
  const auto descriptor = static_cast<int>(::syscall(SYS_pidfd_open, *pid, 0));
  if (descriptor < 0) return spdlog::error("notifying by {}: it cannot be watched", name);
  const auto child = children_.insert(children_.end(), {name, *pid, descriptor});
  child->watch = loop_.on_readable(descriptor, [this, child] { reap(child); });
  child->timer = loop_.after(kTimeout, [child] { ::kill(-child->pid, SIGKILL); });
}

void Notifier::reap(std::list<Child>::iterator child) {
  int status = 0;
  ::waitpid(child->pid, &status, 0);
  if (status != 0) spdlog::error("notifying by {} failed or timed out", child->name);
  child->watch.reset();
  ::close(child->descriptor);
  children_.erase(child);
  start_waiting();
}

}  // namespace rota::controller
