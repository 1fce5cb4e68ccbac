#include "node/agent/cgroup_layout.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "model/text.h"
#include "node/cgroup_files.h"
#include "os/files.h"

namespace rota::node {
namespace {

constexpr std::array<std::string_view, 4> kOnUnified = {"memory", "cpuset", "cpu", "pids"};
constexpr std::array<std::string_view, 6> kOnSeparate = {"memory", "cpuset",  "cpu",
                                                         "pids",   "cpuacct", "devices"};

bool lists(std::string_view text, char separator, std::string_view word) {
  const std::vector<std::string_view> words = split(trim(text), separator);
  return std::find(words.begin(), words.end(), word) != words.end();
}

// `names` is empty for v2. A container's mount may show only a part of the hierarchy.
std::optional<Hierarchy> find_mount(std::string_view names, std::string_view own,
                                    std::string_view mounts) {
  std::optional<Hierarchy> found;
  for (const std::string_view line : split(mounts, '\n')) {
    const std::size_t gap = line.find(names.empty() ? " - cgroup2 " : " - cgroup ");
    const std::vector<std::string_view> fields = split(line, ' ');
    if (gap == std::string_view::npos || fields.size() < 5) continue;
    if (!names.empty() && !lists(fields.back(), ',', split(names, ',').front())) continue;
    const std::string_view shown = fields[3] == "/" ? "" : fields[3];
    if (own != shown && !own.starts_with(compose("{}/", shown))) continue;
    const std::string_view below = own.substr(shown.size());
    found = {{std::string{fields[4]}, names.empty()}, std::string{below == "/" ? "" : below}};
  }
  return found;  // The last, since it may cover the others.
}

std::vector<Hierarchy> own_hierarchies() {
  return parse_hierarchies(os::read_file("/proc/self/cgroup").value_or(""),
                           os::read_file("/proc/self/mountinfo").value_or(""));
}

bool in_own_unit(const Hierarchy& hierarchy) {
  const std::string_view last = split(hierarchy.own, '/').back();
  return last.starts_with("rota") && last.ends_with(".service");
}

// The cgroup that NAME lies in.
std::string base_of(const Hierarchy& hierarchy, const std::string& name) {
  if (const char* given = std::getenv("ROTA_CGROUP"); given != nullptr && *given == '/') {
    return given;
  }
  const bool under_systemd = ::geteuid() == 0 && ::access("/run/systemd/system", F_OK) == 0;
  if (in_own_unit(hierarchy) || (hierarchy.top.unified && under_systemd)) return "";
  return hierarchy.own.substr(0, hierarchy.own.find("/" + name + "/"));
}

Result<CgroupFolder> make_path(CgroupFolder folder, std::string_view below) {
  for (const std::string_view part : split(below, '/')) {
    if (part.empty()) continue;
    folder.path += compose("/{}", part);
    if (const Result<void> made = make_cgroup(folder); !made) return pass_on(made);
  }
  return folder;
}

// On v2 a cgroup that holds processes cannot pass controllers on, so the agent steps aside.
void step_aside(const Hierarchy& hierarchy, const std::string& base, const std::string& name) {
  const std::string folder = hierarchy.top.path + base;
  const bool is_root = ::access((folder + "/cgroup.type").c_str(), F_OK) != 0;
  if (is_root || hierarchy.own != base) return;
  if (const auto leaf = make_path(hierarchy.top, compose("{}/{}/supervisors", base, name))) {
    (void)write_setting(leaf->path, "cgroup.procs", "0");
  }
}

void pass_down(CgroupFolder& jobs) {
  const std::string node = os::parent_path(jobs.path);
  for (const std::string_view controller : kOnUnified) {
    const auto enable = [word = compose("+{}", controller)](const std::string& folder) {
      return write_setting(folder, "cgroup.subtree_control", word).has_value();
    };
    enable(os::parent_path(node));  // Whoever delegated it may have done that already.
    if (enable(node) && enable(jobs.path)) jobs.controllers.emplace_back(controller);
  }
}

Result<CgroupFolder> make_jobs_folder(const Hierarchy& hierarchy, const std::string& name) {
  const std::string base = base_of(hierarchy, name);
  Result<CgroupFolder> jobs = make_path(hierarchy.top, compose("{}/{}/jobs", base, name));
  if (!jobs || !jobs->unified) return jobs;
  const std::string offered = compose("{}{}/cgroup.controllers", hierarchy.top.path, base);
  if (!trim(os::read_file(offered).value_or("")).empty()) {
    step_aside(hierarchy, base, name);
    pass_down(*jobs);
  }
  return jobs;
}

std::vector<Hierarchy> usable(std::vector<Hierarchy> hierarchies) {
  const bool separate = std::any_of(hierarchies.begin(), hierarchies.end(),
                                    [](const Hierarchy& one) { return one.top.has("memory"); });
  std::erase_if(hierarchies, [separate](const Hierarchy& one) {
    if (!separate) return !one.top.unified;
    return std::none_of(kOnSeparate.begin(), kOnSeparate.end(),
                        [&one](std::string_view controller) { return one.top.has(controller); });
  });
  return hierarchies;
}

}  // namespace

std::vector<Hierarchy> parse_hierarchies(std::string_view cgroups, std::string_view mounts) {
  std::vector<Hierarchy> hierarchies;
  for (const std::string_view line : split(cgroups, '\n')) {
    const std::vector<std::string_view> fields = split(line, ':');
    if (fields.size() < 3) continue;
    const std::string_view own = line.substr(fields[0].size() + fields[1].size() + 2);
    std::optional<Hierarchy> found = find_mount(fields[1], own, mounts);
    if (!found) continue;
    for (const std::string_view controller : split(fields[1], ',')) {
      if (!controller.empty()) found->top.controllers.emplace_back(controller);
    }
    hierarchies.push_back(std::move(*found));
  }
  return hierarchies;
}

CgroupLayout make_cgroup_layout(const std::string& name) {
  CgroupLayout layout;
  std::string cause;
  for (const Hierarchy& hierarchy : usable(own_hierarchies())) {
    if (Result<CgroupFolder> jobs = make_jobs_folder(hierarchy, name)) {
      layout.jobs.push_back(std::move(*jobs));
    } else {
      cause = compose(" ({})", jobs.error().message);
    }
  }
  std::vector<std::string> missing;
  for (const std::string_view controller : kOnUnified) {
    const auto has = [controller](const CgroupFolder& folder) { return folder.has(controller); };
    if (std::none_of(layout.jobs.begin(), layout.jobs.end(), has)) missing.emplace_back(controller);
  }
  if (!missing.empty()) {
    layout.shortfall = compose(
        "jobs run without the cgroup limits for {}{}; run the agent as root, in a cgroup of its "
        "own that has these controllers",
        join(missing, ", "), cause);
  }
  return layout;
}

void remove_cgroup_layout(const CgroupLayout& layout) {
  for (const CgroupFolder& jobs : layout.jobs) {
    if (::rmdir(jobs.path.c_str()) == 0) ::rmdir(os::parent_path(jobs.path).c_str());
  }
}

std::vector<std::string> make_shelter(const std::string& name) {
  std::vector<std::string> shelter;
  for (const Hierarchy& hierarchy : own_hierarchies()) {
    if (!in_own_unit(hierarchy)) continue;
    const std::string below = compose("{}/{}/supervisors", base_of(hierarchy, name), name);
    if (const auto made = make_path(hierarchy.top, below)) shelter.push_back(made->path);
  }
  return shelter;
}

}  // namespace rota::node
