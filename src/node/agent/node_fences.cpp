#include "node/agent/node_fences.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>

#include "model/codec.h"
#include "model/text.h"
#include "node/agent/devices/node_devices.h"
#include "node/bundle.h"
#include "node/cgroup_files.h"
#include "os/files.h"
#include "os/folder_tree.h"
#include "os/machine.h"
#include "os/mounts.h"

namespace rota::node {
namespace {

constexpr std::size_t kEntriesAtOnce = 2000;

// Two clusters on one machine may each have an n1, so the spool's identity is part of the name.
std::string folder_name(const Spool& spool, const std::string& node_name) {
  const std::string& incarnation = spool.incarnation();
  return compose("rota-{}-{}", node_name, incarnation.substr(incarnation.rfind('/') + 1, 8));
}

std::vector<CharacterDevice> numbers_of(const std::vector<std::string>& files) {
  std::vector<CharacterDevice> numbers;
  for (const std::string& path : files) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0 || !S_ISCHR(status.st_mode)) continue;
    numbers.push_back({major(status.st_rdev), minor(status.st_rdev)});
  }
  return numbers;
}

std::uint32_t default_max_processes(std::int32_t cpus) {
  constexpr std::uint64_t kForEachCpu = 4096;
  const std::uint64_t all = read_counter("/proc/sys/kernel", "pid_max").value_or(32768);
  return static_cast<std::uint32_t>(std::min(kForEachCpu * std::max(cpus, 1), all / 2));
}

// Time-shared jobs may each use a whole node, so only a limit on all of them keeps memory back.
void keep_back(const CgroupLayout& layout, std::optional<Mebibytes> reserved, bool personal) {
  const Mebibytes all = os::detect_resources().memory;
  const Mebibytes kept = reserved.value_or(personal ? 0 : std::min<Mebibytes>(all / 20, 4096));
  for (const CgroupFolder& jobs : layout.jobs) {
    if (!jobs.has("memory") || kept >= all) continue;
    (void)write_setting(jobs.path, jobs.unified ? "memory.max" : "memory.limit_in_bytes",
                        compose("{}M", all - kept));
  }
}

// The site's folder may be open to all, as /tmp is, so somebody may have been there first.
Result<void> make_own_folder(const std::string& path) {
  struct stat status {};
  if (::lstat(path.c_str(), &status) != 0) {
    const mode_t mask = ::umask(022);
    Result<void> made = os::make_directories(path, 0755);
    ::umask(mask);
    if (!made) return made;
  }
  if (::lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
      status.st_uid == ::geteuid()) {
    return {};
  }
  return fail(ErrorKind::System, "{} is not a folder of the agent's own; remove it", path);
}

Result<bool> remove_some(const std::string& folder) {
  std::uint64_t freed = 0;
  return os::remove_tree(folder, kEntriesAtOnce, freed);
}

}  // namespace

NodeFences::NodeFences(const Spool& spool, const std::string& node_name, const NodeDevices& devices,
                       bool borrowed)
    : spool_(spool),
      devices_(devices),
      name_(folder_name(spool, node_name)),
      shelter_(make_shelter(name_)),
      borrowed_(borrowed) {
  for (const RunKey run : spool_.list().value_or(std::vector<RunKey>{})) {
    const std::string bytes = os::read_file(spool_.files(run).fence()).value_or("");
    if (Result<FencePlan> kept = codec::decode<FencePlan>(bytes)) plans_[run] = std::move(*kept);
  }
}

NodeFences::~NodeFences() {
  if (!plans_.empty()) return;
  if (cgroups_) remove_cgroup_layout(*cgroups_);
  ::rmdir(scratch_root(settings_).c_str());
}

std::vector<std::string> NodeFences::configure(const SiteSettings& site, bool personal) {
  settings_ = site.jobs.containment;
  personal_ = personal;
  std::vector<std::string> shortfalls;
  if (settings_.cgroups.value_or(false)) {
    if (!cgroups().shortfall.empty()) shortfalls.push_back(cgroups().shortfall);
    keep_back(cgroups(), site.reserved_memory, personal);
  }
  if ((settings_.private_tmp.value_or(false) || !settings_.binds.empty()) && !may_mount()) {
    shortfalls.emplace_back(
        "jobs run without a private /tmp and the site's binds, since this agent may not mount; run "
        "it as root");
  }
  return shortfalls;
}

std::string NodeFences::scratch_root(const ContainmentSettings& settings) const {
  if (settings.scratch.empty()) return os::parent_path(spool_.path()) + "/scratch";
  return compose("{}/{}", settings.scratch, name_);
}

Mebibytes NodeFences::scratch_size() const {
  struct statvfs status {};
  std::string path = scratch_root(settings_);
  while (::statvfs(path.c_str(), &status) != 0 && path.size() > 1) path = os::parent_path(path);
  const std::uint64_t blocks = status.f_blocks - (status.f_bfree - status.f_bavail);
  return static_cast<Mebibytes>(blocks * status.f_frsize >> 20U);
}

const CgroupLayout& NodeFences::cgroups() {
  // Somebody may have removed the folders while they were empty.
  const auto lost = [](const CgroupFolder& jobs) { return ::access(jobs.path.c_str(), F_OK) != 0; };
  if (!cgroups_ || std::any_of(cgroups_->jobs.begin(), cgroups_->jobs.end(), lost)) {
    cgroups_ = make_cgroup_layout(name_);
  }
  return *cgroups_;
}

bool NodeFences::may_mount() {
  if (!may_mount_) may_mount_ = os::may_mount();
  return *may_mount_;
}

std::vector<std::uint32_t> NodeFences::cpus_for(const wire::Launch& launch) {
  if (!topology_) topology_ = detect_cpus();
  std::vector<Cpu> cpus = *topology_;
  std::map<std::uint32_t, std::uint32_t> jobs_on;
  if (launch.job.spec->shape.sharing != Sharing::TimeShared) {
    for (const auto& [run, other] : plans_) {
      for (const std::uint32_t cpu : other.cpus) ++jobs_on[cpu];
    }
  }
  for (Cpu& cpu : cpus) cpu.jobs = jobs_on[cpu.number];
  return choose_cpus(std::move(cpus), launch.job.nodes[launch.node_index].resources.cpus);
}

Result<FencePlan> NodeFences::plan(const wire::Launch& launch) {
  const ContainmentSettings& settings = launch.setup.containment;
  const JobSpec& spec = *launch.job.spec;
  const NodeShare& share = launch.job.nodes[launch.node_index];
  const RunKey run = launch.job.run();
  const bool private_tmp = settings.private_tmp.value_or(false);
  FencePlan fence{.shelter = shelter_, .installed = !personal_, .borrowed = borrowed_};
  fence.may_mount =
      (private_tmp || !settings.binds.empty() || !spec.binds.empty() || (spec.ccm && !personal_)) &&
      may_mount();
  fence.devices = devices_.given(share.gpu_indices);
  fence.sealed = launch.sealed_owner.has_value();
  if (settings.bind_cpus.value_or(false)) fence.cpus = cpus_for(launch);
  if (settings.cgroups.value_or(false)) {
    fence.cgroups = cgroups().jobs;
    for (CgroupFolder& folder : fence.cgroups) folder.path += "/" + run_name(run);
    fence.max_processes = settings.max_processes != 0 ? settings.max_processes
                                                      : default_max_processes(share.resources.cpus);
    fence.barred_devices = numbers_of(devices_.other_files(share.gpu_indices));
  }
  if (!personal_ || private_tmp || spec.shape.scratch_per_node > 0 || spec.no_shared_files ||
      spec.ccm) {
    const std::string root = scratch_root(settings);
    if (const Result<void> made = make_own_folder(root); !made) return pass_on(made);
    fence.folder = compose("{}/{}", root, run_name(run));
  }
  fence.open_to_logins = !personal_ || !fence.cgroups.empty() || private_tmp;
  if (fence.cpus.empty() && fence.cgroups.empty() && fence.folder.empty()) return fence;
  const Result<void> kept = os::write_file(spool_.files(run).fence(), codec::encode(fence), 0600);
  if (!kept) return pass_on(kept);
  return plans_[run] = std::move(fence);
}

bool NodeFences::clear(RunKey run) {
  const auto found = plans_.find(run);
  if (found == plans_.end()) return true;
  const FencePlan& fence = found->second;
  kill_cgroups(fence.cgroups);
  // The mounts end with their last process.
  return remove_cgroups(fence.cgroups) &&
         (fence.folder.empty() || remove_some(fence.folder).value_or(false));
}

void NodeFences::release(RunKey run) {
  if (plans_.erase(run) == 0 && personal_) return;
  ::unlink(spool_.files(run).entry().c_str());
  ::unlink(spool_.files(run).fence().c_str());
}

std::vector<std::string> NodeFences::leftovers() {
  // The file comes before the run's folders and goes after them.
  const auto stray = [this](const std::string& name) {
    return ::access(compose("{}/{}.fence", spool_.path(), name).c_str(), F_OK) != 0;
  };
  std::vector<std::string> found;
  for (const CgroupFolder& jobs : cgroups_.value_or(CgroupLayout{}).jobs) {
    for (const std::string& name : child_cgroups(jobs.path)) {
      if (!stray(name)) continue;
      const CgroupFolder folder{compose("{}/{}", jobs.path, name), jobs.unified, jobs.controllers};
      kill_cgroups({folder});
      if (!remove_cgroups({folder}))
        found.push_back(compose("processes remain in {}", folder.path));
    }
  }
  const std::string root = scratch_root(settings_);
  if (::access(root.c_str(), F_OK) != 0 || !make_own_folder(root)) return found;
  for (const std::string& name : os::list_directory(root).value_or(std::vector<std::string>{})) {
    if (name.empty() || !is_digit(name.front()) || !stray(name)) continue;
    const std::string folder = compose("{}/{}", root, name);
    const Result<bool> gone = remove_some(folder);
    if (!gone) found.push_back(gone.error().message);
    if (gone && !*gone) found.push_back(compose("{} is still being removed", folder));
  }
  return found;
}

}  // namespace rota::node
