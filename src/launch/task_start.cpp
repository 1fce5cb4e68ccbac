#include "launch/task_start.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>

#include "launch/cpu_binding.h"
#include "launch/login_environment.h"
#include "launch/pbs_variables.h"
#include "launch/session/launcher_variables.h"
#include "model/codec.h"
#include "model/text.h"
#include "os/files.h"
#include "os/quick_child.h"
#include "os/spawn.h"
#include "os/users.h"

namespace rota::launch {
namespace {

constexpr int kComplaint = 3;  // The child's end of the pipe, which a successful exec closes.
constexpr int kNodeRoot = 4;   // See StandardFiles::private_tmp.

constexpr const char* kPidVariable = "SLURM_TASK_PID";
constexpr const char* kNoLoader = "this node lacks the interpreter or loader that it names";

struct StreamFile {
  int target = 0;
  const std::string* path = nullptr;  // None is a copy of stdout.
  int flags = 0;
  std::string attempt;
};

// Appending keeps the writes of several processes, and the supervisor's note, from overlapping.
std::vector<StreamFile> stream_files(const StandardFiles& files) {
  std::vector<StreamFile> found;
  const auto add = [&found](int target, const std::string& path, int flags, std::string_view what) {
    found.push_back({target, &path, flags, compose("cannot open the {} file {}", what, path)});
  };
  const int flags = O_WRONLY | O_CREAT | O_APPEND | (files.append ? 0 : O_TRUNC);
  add(STDOUT_FILENO, files.output, flags, "output");
  found.push_back({STDERR_FILENO});
  if (files.error != files.output) add(STDERR_FILENO, files.error, flags, "error");
  add(STDIN_FILENO, files.input, O_RDONLY, "input");
  return found;
}

Result<void> make_folder_of(const std::string& path, bool private_tmp) {
  const bool on_node = private_tmp && in_temporary_folder(path);
  const std::string root = on_node ? compose("/proc/self/fd/{}", kNodeRoot) : "";
  return os::make_directories(root + os::parent_path(path));
}

Result<void> open_files(const StandardFiles& files) {
  for (const StreamFile& stream : stream_files(files)) {
    if (stream.path == nullptr) {
      ::dup2(STDOUT_FILENO, stream.target);
      continue;
    }
    const int node_root = files.private_tmp ? kNodeRoot : -1;
    auto file = open_standard_file(node_root, *stream.path, stream.flags);
    if (!file && errno == ENOENT && files.make_folders && stream.target != STDIN_FILENO) {
      if (Result<void> made = make_folder_of(*stream.path, files.private_tmp); !made) return made;
      file = open_standard_file(node_root, *stream.path, stream.flags);
    }
    if (!file) return fail_errno(stream.attempt);
    ::dup2(file->get(), stream.target);
  }
  return {};
}

std::string entering_attempt(const TaskPlan& plan) {
  return "cannot enter the working folder " + plan.directory;
}

std::string running_attempt(const TaskPlan& plan) {
  return compose("cannot run the {} {}", plan.noun, plan.command.front());
}

// Copies above every target, so that no move overwrites another's source.
std::vector<Inherited> set_aside(std::vector<Inherited> inherited) {
  std::sort(inherited.begin(), inherited.end(),
            [](Inherited first, Inherited second) { return first.target < second.target; });
  for (Inherited& each : inherited)
    each.source = ::fcntl(each.source, F_DUPFD_CLOEXEC, inherited.back().target + 1);
  return inherited;
}

void arrange_descriptors(const TaskPlan& plan, int complaint, int node_root) {
  const std::vector<Inherited> inherited = set_aside(plan.inherited);
  if (const auto* sources = std::get_if<StandardDescriptors>(&plan.streams)) {
    int target = 0;
    for (const int source : *sources)
      ::dup2(source >= 0 ? source : ::open("/dev/null", O_RDWR), target++);
  }
  if (complaint != kComplaint) ::dup3(complaint, kComplaint, O_CLOEXEC);
  if (node_root >= 0 && node_root != kNodeRoot) ::dup3(node_root, kNodeRoot, O_CLOEXEC);
  int next = node_root >= 0 ? kNodeRoot + 1 : kNodeRoot;
  for (const Inherited& each : inherited) {
    while (next < each.target) ::close(next++);
    ::dup2(each.source, next++);
  }
  os::close_from(next);
}

template <typename Apply>
void for_each_new_limit(const TaskPlan& plan, Apply apply) {
  for (const ResourceLimit& wanted : plan.context.limits) {
    if (wanted.resource == RLIMIT_MEMLOCK && plan.unlimited_locking) continue;
    rlimit limit{};
    if (::getrlimit(wanted.resource, &limit) != 0) continue;
    const rlim_t soft = std::min<rlim_t>(wanted.soft, limit.rlim_max);
    if (std::exchange(limit.rlim_cur, soft) != soft) apply(wanted.resource, limit);
  }
}

// All but kPidVariable.
Result<Environment> build_environment(const TaskPlan& plan) {
  Environment environment = plan.context.environment;
  if (plan.context.login_environment) {
    Result<Environment> login = login_environment(plan.owner);
    if (!login) return login;
    environment = overlay(std::move(*login), environment);
  }
  Environment changes = plan.variables;
  changes.push_back("PWD=" + plan.directory);
  environment = overlay(without_job_variables(std::move(environment)), changes);
  add_launcher_variables(environment, plan.context.environment);
  adapt_to_pbs_job(environment);
  return environment;
}

// Returns only on failure.
Result<void> become_task(const TaskPlan& plan) {
  if (Result<void> became = os::become(plan.owner); !became) return became;
  if (Result<void> acted = plan.first_act ? plan.first_act() : Result<void>{}; !acted) return acted;
  if (Result<void> bound = plan.cpus.empty() ? Result<void>{} : keep_to_cpus(plan.cpus); !bound)
    return bound;
  ::umask(plan.context.umask);
  if (::chdir(plan.directory.c_str()) != 0) {
    const Failure failure = fail_errno(entering_attempt(plan));
    return fail(ErrorKind::System, "{}", failure.value().message);
  }
  if (const auto* files = std::get_if<StandardFiles>(&plan.streams)) {
    if (Result<void> opened = open_files(*files); !opened) return opened;
  }
  Result<Environment> environment = build_environment(plan);
  if (!environment) return pass_on(environment);
  environment->push_back(compose("{}={}", kPidVariable, ::getpid()));
  std::vector<char*> entries = os::c_strings(*environment);
  const std::vector<char*> arguments = os::c_strings(plan.command);
  const std::string attempt = running_attempt(plan);
  // Last, because they may be too tight for the work above.
  for_each_new_limit(plan, [](int resource, rlimit limit) { ::setrlimit(resource, &limit); });
  environ = entries.data();  // execvp() takes PATH from there.
  ::execvp(arguments.front(), arguments.data());
  environ = nullptr;
  const Failure failure = fail_errno(attempt);
  const std::string& program = plan.command.front();
  if (errno == ENOENT && program.find('/') != std::string::npos &&
      ::access(program.c_str(), F_OK) == 0) {
    return fail(ErrorKind::NotFound, "{}: {}", attempt, kNoLoader);
  }
  return failure;
}

[[noreturn]] void run_child(Containment& containment, const TaskPlan& plan, int complaint) {
  const auto* files = std::get_if<StandardFiles>(&plan.streams);
  const bool two_views = files != nullptr && files->private_tmp;
  const int node_root = two_views ? ::open("/", O_PATH | O_CLOEXEC) : -1;
  const Result<void> entered = containment.enter();
  arrange_descriptors(plan, complaint, node_root);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);

  Error failure = entered ? become_task(plan).error() : entered.error();
  // Nobody reads the pipe before this process ends, so the complaint must fit in it.
  failure.message.resize(std::min<std::size_t>(failure.message.size(), PIPE_BUF / 2));
  (void)os::write_all(kComplaint, codec::encode(failure));
  if (files != nullptr) {
    (void)os::write_all(STDERR_FILENO, compose("rota: {}\n", printable(failure.message)));
  }
  ::_exit(start_failure_code(failure));
}

void add_streams(os::QuickChild& child, const TaskPlan& plan) {
  if (const auto* sources = std::get_if<StandardDescriptors>(&plan.streams)) {
    int target = 0;
    for (const int source : *sources) {
      source >= 0 ? child.copy(source, target)
                  : child.open_as(target, "/dev/null", O_RDWR, "cannot open /dev/null");
      ++target;
    }
  }
  child.close_from(STDERR_FILENO + 1);
}

// Empty if the task needs more, or the system has no such child.
std::optional<StartedTask> start_quickly(const Containment& containment, const TaskPlan& plan) {
  const std::optional<std::uint64_t> mark = containment.bare_mark();
  if (!mark || number(plan.owner.uid) != ::geteuid() || plan.context.login_environment ||
      plan.first_act || !plan.inherited.empty() || !plan.cpus.empty()) {
    return std::nullopt;
  }
  const auto* files = std::get_if<StandardFiles>(&plan.streams);
  if (files != nullptr && files->make_folders) return std::nullopt;
  const std::shared_ptr<os::QuickChild> child = os::QuickChild::make();
  Result<Environment> environment = build_environment(plan);
  if (!child || !environment) return std::nullopt;
  if (*mark != 0) child->set_limit(RLIMIT_LOCKS, {*mark, *mark});
  add_streams(*child, plan);
  child->set_umask(plan.context.umask);
  child->enter_folder(plan.directory, entering_attempt(plan));
  for (const StreamFile& stream :
       files != nullptr ? stream_files(*files) : std::vector<StreamFile>{}) {
    stream.path == nullptr
        ? child->copy(STDOUT_FILENO, stream.target)
        : child->open_as(stream.target, *stream.path, stream.flags, stream.attempt);
  }
  for_each_new_limit(plan, [&](int resource, rlimit limit) { child->set_limit(resource, limit); });
  const Result<pid_t> process =
      child->start({.command = plan.command,
                    .environment = std::move(*environment),
                    .pid_variable = kPidVariable,
                    .attempt = running_attempt(plan),
                    .no_loader = kNoLoader,
                    .complaint_prefix = files != nullptr ? "rota: " : ""});
  if (!process) return std::nullopt;
  return StartedTask{.process = *process, .quick = child};
}

}  // namespace

bool in_temporary_folder(std::string_view path) {
  while (path.ends_with('/') || path.ends_with("/.")) path.remove_suffix(1);
  return path.starts_with("/tmp/") || path.starts_with("/var/tmp/") ||
         path.starts_with("/dev/shm/");
}

Result<os::Descriptor> open_standard_file(int node_root, const std::string& path, int flags) {
  if (node_root >= 0 && in_temporary_folder(path)) {
    os::Descriptor file{::openat(node_root, &path[1], flags | O_CLOEXEC | O_NOCTTY, 0666)};
    if (file) return file;
    if (errno != ENOENT) return fail_errno("cannot open " + path);
  }
  return os::open_file(path, flags);
}

std::optional<Error> StartedTask::start_failure() const {
  if (quick) return quick->failure();
  os::set_nonblocking(complaint.get());
  const std::string bytes = os::read_all(complaint.get()).value_or("");
  if (bytes.empty()) return std::nullopt;
  return codec::decode<Error>(bytes).value_or(Error{"cannot start", ErrorKind::System});
}

Result<StartedTask> start_task(Containment& containment, const TaskPlan& plan) {
  if (std::optional<StartedTask> started = start_quickly(containment, plan))
    return std::move(*started);
  Result<os::Pipe> complaint = os::make_pipe();
  if (!complaint) return pass_on(complaint);
  const Result<pid_t> child = containment.fork_inside();
  if (!child) return pass_on(child);
  if (*child == 0) run_child(containment, plan, complaint->write_end.get());
  return StartedTask{*child, std::move(complaint->read_end)};
}

int start_failure_code(const Error& failure) {
  return failure.kind == ErrorKind::NotFound ? 127 : 126;
}

}  // namespace rota::launch
