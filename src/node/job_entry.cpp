#include "node/job_entry.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>

#include "model/text.h"
#include "os/files.h"

namespace rota::node {
namespace {

// The file is a row of KEY=VALUE items, each ended by a zero byte. Logins append to it.
template <typename Value>
std::string item(std::string_view key, const Value& value) {
  return compose("{}={}", key, value) + '\0';
}

template <typename Visit>
void for_each_item(std::string_view text, Visit visit) {
  for (const std::string_view entry : split(text, '\0')) {
    const std::size_t equals = entry.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string_view value = entry.substr(equals + 1);
    visit(entry.substr(0, equals), value, parse_unsigned(value).value_or(0));
  }
}

std::string describe(const JobEntry& entry) {
  std::string text = item("job", entry.job) + item("mark", entry.mark) +
                     item("mounts", entry.mounts.path) + item("inode", entry.mounts.inode) +
                     item("ipc", entry.ipc.path) + item("ipc_inode", entry.ipc.inode);
  for (const std::string& folder : entry.cgroups) text += item("cgroup", folder);
  for (const std::uint32_t cpu : entry.cpus) text += item("cpu", cpu);
  for (const std::string& variable : entry.variables) {
    text += item("variable", variable.substr(0, variable.find('\0')));
  }
  return text + item("owner", entry.owner);  // Last, so that half a file belongs to nobody.
}

// Empty unless a living supervisor holds the file.
std::optional<JobEntry> read_entry(const std::string& path) {
  const Result<os::Descriptor> file = os::open_file(path, O_RDONLY | O_NOFOLLOW);
  if (!file || ::flock(file->get(), LOCK_SH | LOCK_NB) == 0) return std::nullopt;
  const std::string text = os::read_all(file->get()).value_or("");
  if (!text.ends_with('\0')) return std::nullopt;
  JobEntry entry{.path = path, .owner = static_cast<uid_t>(-1)};
  for_each_item(text, [&entry](std::string_view key, std::string_view value, std::uint64_t number) {
    if (key == "job") entry.job = number;
    if (key == "owner") entry.owner = static_cast<uid_t>(number);
    if (key == "mark") entry.mark = number;
    if (key == "mounts") entry.mounts.path = value;
    if (key == "inode") entry.mounts.inode = number;
    if (key == "ipc") entry.ipc.path = value;
    if (key == "ipc_inode") entry.ipc.inode = number;
    if (key == "cgroup") entry.cgroups.emplace_back(value);
    if (key == "cpu") entry.cpus.push_back(static_cast<std::uint32_t>(number));
    if (key == "variable") entry.variables.emplace_back(value);
  });
  return entry;
}

bool append(const std::string& path, std::string_view text) {
  const Result<os::Descriptor> file = os::open_file(path, O_WRONLY | O_APPEND | O_NOFOLLOW);
  return file && os::write_all(file->get(), text);
}

Result<void> enter_namespace(const NamespaceLink& link, int kind) {
  if (link.path.empty()) return {};
  const Result<os::Descriptor> held = os::open_file(link.path, O_RDONLY | O_NONBLOCK);
  if (!held) return pass_on(held);
  struct stat status {};
  if (::fstat(held->get(), &status) != 0 || status.st_ino != link.inode) {
    return fail("its supervisor has moved on");
  }
  if (::setns(held->get(), kind) != 0) return fail_errno("cannot enter the job's namespaces");
  return {};
}

Result<void> enter_fence(const JobEntry& entry) {
  carry_mark(entry.mark);
  if (!append(entry.path, item("visit", ::getpid()))) {
    return fail_errno("cannot write " + entry.path);
  }
  for (const std::string& folder : entry.cgroups) {
    if (!append(folder + "/cgroup.procs", "0")) return fail_errno("cannot enter " + folder);
  }
  bind_to_cpus(entry.cpus);
  shed_daemon_settings();
  if (Result<void> entered = enter_namespace(entry.ipc, CLONE_NEWIPC); !entered) return entered;
  return enter_namespace(entry.mounts, CLONE_NEWNS);
}

std::uint64_t milliseconds(const timeval& time) {
  return static_cast<std::uint64_t>(time.tv_sec * 1000 + time.tv_usec / 1000);
}

// sshd closes a session as its child exits, and does not reap it first. Only the raw call tells
// what a child used while leaving it to be reaped.
rusage used_by_exiting_child() {
  rusage used{};
  for (int attempt = 0; attempt < 100; ++attempt) {
    siginfo_t child{};
    const long status = ::syscall(SYS_waitid, P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT, &used);
    if (status != 0 || child.si_pid != 0) break;
    ::usleep(10'000);
  }
  return used;
}

}  // namespace

std::vector<JobEntry> find_job_entries(const std::string& spool, uid_t owner) {
  std::vector<JobEntry> entries;
  for (const std::string& name : os::list_directory(spool).value_or(std::vector<std::string>{})) {
    if (!name.ends_with(".entry")) continue;
    std::optional<JobEntry> entry = read_entry(compose("{}/{}", spool, name));
    if (entry && entry->owner == owner) entries.push_back(std::move(*entry));
  }
  std::sort(entries.begin(), entries.end(),
            [](const JobEntry& one, const JobEntry& other) { return one.job > other.job; });
  return entries;
}

Result<void> enter_job(const JobEntry& entry) {
  Result<void> entered = enter_fence(entry);
  if (!read_entry(entry.path)) return fail(ErrorKind::WrongState, "job {} has ended", entry.job);
  return entered;
}

void leave_job(const JobEntry& entry) {
  rusage reaped{};
  if (!entry.cgroups.empty() || ::getrusage(RUSAGE_CHILDREN, &reaped) != 0) return;
  for (const rusage& used : {reaped, used_by_exiting_child()}) {
    append(entry.path, item("user", milliseconds(used.ru_utime)) +
                           item("system", milliseconds(used.ru_stime)) +
                           item("peak", used.ru_maxrss));
  }
}

Result<OpenEntry> OpenEntry::open(const JobEntry& entry) {
  Result<os::Descriptor> file = os::open_file(entry.path, O_RDWR | O_CREAT | O_TRUNC, 0600);
  if (!file) return pass_on(file);
  if (::flock(file->get(), LOCK_EX) != 0 || !os::write_all(file->get(), describe(entry))) {
    return fail_errno("cannot write " + entry.path);
  }
  OpenEntry opened;
  opened.path_ = entry.path;
  opened.file_ = std::move(*file);
  return opened;
}

OpenEntry::Visits OpenEntry::close() {
  ::unlink(path_.c_str());
  Visits visits;
  // The file's position is where the description ends.
  for_each_item(os::read_all(file_.get()).value_or(""),
                [&visits](std::string_view key, std::string_view, std::uint64_t number) {
                  visits.any = true;
                  if (key == "user") visits.user_milliseconds += number;
                  if (key == "system") visits.system_milliseconds += number;
                  if (key == "peak")
                    visits.peak_memory_kib = std::max(visits.peak_memory_kib, number);
                });
  file_.reset();
  return visits;
}

void bind_to_cpus(const std::vector<std::uint32_t>& cpus) {
  if (cpus.empty()) return;
  std::array<cpu_set_t, 8> chosen{};  // One set holds only 1024.
  for (const std::uint32_t cpu : cpus) CPU_SET_S(cpu, sizeof chosen, chosen.data());
  ::sched_setaffinity(0, sizeof chosen, chosen.data());
}

void carry_mark(std::uint64_t mark) {
  const rlimit limit{mark, mark};
  if (mark != 0) ::setrlimit(RLIMIT_LOCKS, &limit);
}

void shed_daemon_settings() {
  rlimit locked{RLIM_INFINITY, RLIM_INFINITY};
  if (::setrlimit(RLIMIT_MEMLOCK, &locked) != 0 && ::getrlimit(RLIMIT_MEMLOCK, &locked) == 0) {
    locked.rlim_cur = locked.rlim_max;
    ::setrlimit(RLIMIT_MEMLOCK, &locked);
  }
  const std::string score = "/proc/self/oom_score_adj";
  if (os::read_file(score).value_or("").starts_with('-')) append(score, "0");
}

}  // namespace rota::node
