#include "node/job_cgroup.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "model/text.h"
#include "node/cgroup_files.h"
#include "node/device_filter.h"
#include "os/files.h"

namespace rota::node {
namespace {

// The kernel's notice comes just before the kill, and so before it is counted.
constexpr Duration kKillDelay{200};

Result<void> limit_cpus(const CgroupFolder& folder, const std::vector<std::uint32_t>& bound,
                        std::int32_t count) {
  if (bound.empty() && folder.has("cpu") && count > 0) {
    // Microseconds in each tenth of a second. A cgroup above may allow less, and then v1 refuses.
    (void)write_setting(folder.path, folder.unified ? "cpu.max" : "cpu.cfs_quota_us",
                        std::to_string(std::int64_t{count} * 100'000));
  }
  if (bound.empty() || !folder.has("cpuset")) return {};
  std::vector<std::string> numbers;
  numbers.reserve(bound.size());
  for (const std::uint32_t cpu : bound) numbers.push_back(std::to_string(cpu));
  return write_setting(folder.path, "cpuset.cpus", join(numbers, ","));
}

os::Descriptor memory_alarm(const CgroupFolder& folder) {
  const std::string name = folder.unified ? "/memory.events" : "/memory.oom_control";
  Result<os::Descriptor> file = os::open_file(folder.path + name, O_RDONLY);
  if (!file) return {};
  if (folder.unified) return std::move(*file);
  os::Descriptor alarm{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  (void)write_setting(folder.path, "cgroup.event_control",
                      compose("{} {}", alarm.get(), file->get()));
  return alarm;
}

template <typename Unit>
Duration to_duration(std::uint64_t count) {
  return std::chrono::round<Duration>(Unit{count});
}

}  // namespace

const CgroupFolder* JobCgroup::holder_of(std::string_view controller) const {
  for (const CgroupFolder& folder : plan_.cgroups) {
    if (folder.has(controller)) return &folder;
  }
  return nullptr;
}

Result<void> JobCgroup::limit_memory(const CgroupFolder& folder) {
  alarm_ = memory_alarm(folder);
  if (limits_.memory <= 0) return {};
  const std::string size = compose("{}M", limits_.memory);
  // A kernel that does not count swap lacks the files for it.
  if (folder.unified) {
    (void)write_setting(folder.path, "memory.swap.max", "0");
    return write_setting(folder.path, "memory.max", size);
  }
  Result<void> limited = write_setting(folder.path, "memory.limit_in_bytes", size);
  if (!write_setting(folder.path, "memory.memsw.limit_in_bytes", size)) {
    (void)write_setting(folder.path, "memory.swappiness", "0");
  }
  (void)write_setting(folder.path, "memory.oom_control", "0");  // Kill, whatever the parent does.
  return limited;
}

Result<void> JobCgroup::limit(const CgroupFolder& folder) {
  Result<void> done = limit_cpus(folder, plan_.cpus, limits_.cpus);
  if (done && folder.has("memory")) done = limit_memory(folder);
  if (done && folder.has("pids")) {
    done = write_setting(folder.path, "pids.max", std::to_string(plan_.max_processes));
  }
  if (done && (folder.unified || folder.has("devices")) && !plan_.barred_devices.empty() &&
      ::geteuid() == 0) {
    done = bar_devices(folder, plan_.barred_devices);
    bars_devices_ = true;
  }
  return done;
}

Result<void> JobCgroup::create() {
  for (const CgroupFolder& folder : plan_.cgroups) {
    if (Result<void> made = make_cgroup(folder); !made) return made;
    if (Result<void> limited = limit(folder); !limited) return limited;
    if (folder.unified) birthplace_.reset(::open(folder.path.c_str(), O_PATH | O_CLOEXEC));
  }
  return {};
}

Result<void> JobCgroup::enter() const {
  for (const CgroupFolder& folder : plan_.cgroups) {
    // Moving one thread spares the kernel a global lock, which takes milliseconds to get.
    Result<void> moved = write_setting(folder.path, folder.unified ? "cgroup.procs" : "tasks", "0");
    if (!moved) return moved;
  }
  return {};
}

std::vector<pid_t> JobCgroup::members() const {
  return exists() ? cgroup_members(plan_.cgroups.front().path) : std::vector<pid_t>{};
}

void JobCgroup::kill_members() {
  birthplace_.reset();  // Some kernels kill whatever is cloned into a cgroup that was once killed.
  kill_cgroups(plan_.cgroups);
}

void JobCgroup::revive() const {
  if (const CgroupFolder* folder = holder_of("pids")) {
    (void)write_setting(folder->path, "pids.max", std::to_string(plan_.max_processes));
  }
}

bool JobCgroup::remove() {
  alarm_.reset();
  if (remove_cgroups(plan_.cgroups)) return true;
  kill_members();
  return false;
}

void JobCgroup::watch(os::PollSet& events) {
  if (!alarm_) return;
  if (second_look_) {
    // Until then the alarm is left alone, since a job at its limit sets it off all the time.
    return events.at(*second_look_, [this] {
      second_look_.reset();
      alarmed_ = true;
    });
  }
  const bool unified = plan_.cgroups.front().unified;
  events.watch(alarm_.get(), unified ? POLLPRI : POLLIN, [this] {
    ::lseek(alarm_.get(), 0, SEEK_SET);
    (void)os::read_all(alarm_.get());
    second_look_ = os::Clock::now() + kKillDelay;
  });
}

bool JobCgroup::out_of_memory() {
  alarmed_ = false;
  const CgroupFolder* folder = holder_of("memory");
  if (folder == nullptr) return false;
  const std::string_view file = folder->unified ? "memory.events" : "memory.oom_control";
  return read_counter(folder->path, file, "oom_kill").value_or(0) > 0;
}

void JobCgroup::account_cpu(Usage& usage) const {
  using std::chrono::microseconds, std::chrono::nanoseconds;
  if (const CgroupFolder& first = plan_.cgroups.front(); first.unified) {
    const auto user = read_counter(first.path, "cpu.stat", "user_usec");
    const auto system = read_counter(first.path, "cpu.stat", "system_usec");
    if (user) usage.user_cpu = to_duration<microseconds>(*user);
    if (system) usage.system_cpu = to_duration<microseconds>(*system);
  } else if (const CgroupFolder* folder = holder_of("cpuacct")) {
    // The total is exact. Its parts are sampled at clock ticks, and give only the proportion.
    const auto count = [folder](std::string_view file) {
      return static_cast<double>(read_counter(folder->path, file).value_or(0));
    };
    const double total = count("cpuacct.usage");
    const double system = count("cpuacct.usage_sys");
    const double share = system / std::max(system + count("cpuacct.usage_user"), 1.0);
    usage.system_cpu = to_duration<nanoseconds>(static_cast<std::uint64_t>(total * share));
    usage.user_cpu = to_duration<nanoseconds>(static_cast<std::uint64_t>(total * (1 - share)));
  }
}

void JobCgroup::account(Usage& usage) const {
  if (!exists()) return;
  account_cpu(usage);
  const CgroupFolder* folder = holder_of("memory");
  if (folder == nullptr) return;
  const std::string_view file = folder->unified ? "memory.peak" : "memory.max_usage_in_bytes";
  if (const auto peak = read_counter(folder->path, file)) usage.peak_memory_kib = *peak >> 10U;
}

}  // namespace rota::node
