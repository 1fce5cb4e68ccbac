#include "node/cgroup_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "model/text.h"
#include "os/files.h"

namespace rota::node {
namespace {

// `folder` and those below it, parents first.
std::vector<std::string> whole_tree(const std::string& folder) {
  std::vector<std::string> folders{folder};
  for (std::size_t next = 0; next < folders.size(); ++next) {
    for (const std::string& name : child_cgroups(folders[next])) {
      folders.push_back(compose("{}/{}", folders[next], name));
    }
  }
  return folders;
}

bool remove_one(const std::string& folder) {
  return ::rmdir(folder.c_str()) == 0 || errno == ENOENT;
}

}  // namespace

Result<void> write_setting(const std::string& folder, std::string_view file,
                           std::string_view value) {
  const std::string path = compose("{}/{}", folder, file);
  const Result<os::Descriptor> opened = os::open_file(path, O_WRONLY);
  if (!opened) return pass_on(opened);
  if (os::write_all(opened->get(), value)) return {};
  return fail_errno(compose("cannot write '{}' to {}", trim(value), path));
}

std::optional<std::uint64_t> read_counter(const std::string& folder, std::string_view file,
                                          std::string_view key) {
  const std::string text = os::read_file(compose("{}/{}", folder, file)).value_or("");
  if (key.empty()) return parse_unsigned(trim(text));
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.size() == 2 && words[0] == key) return parse_unsigned(words[1]);
  }
  return std::nullopt;
}

Result<void> make_cgroup(const CgroupFolder& folder) {
  if (::mkdir(folder.path.c_str(), 0755) != 0 && errno != EEXIST) {
    return fail_errno("cannot create the cgroup " + folder.path);
  }
  if (folder.unified || !folder.has("cpuset")) return {};
  for (const std::string_view file : {"cpuset.mems", "cpuset.cpus"}) {
    if (!trim(os::read_file(compose("{}/{}", folder.path, file)).value_or("")).empty()) continue;
    const Result<std::string> above = os::read_file(compose("{}/../{}", folder.path, file));
    if (!above) return pass_on(above);
    if (Result<void> set = write_setting(folder.path, file, *above); !set) return set;
    // Those below it are then born with both.
    (void)write_setting(folder.path, "cgroup.clone_children", "1");
  }
  return {};
}

std::vector<std::string> child_cgroups(const std::string& folder) {
  struct stat status {};
  if (::stat(folder.c_str(), &status) != 0 || status.st_nlink == 2) return {};
  auto names = os::list_directory(folder).value_or(std::vector<std::string>{});
  std::erase_if(names, [&](const std::string& name) {
    return ::stat(compose("{}/{}", folder, name).c_str(), &status) != 0 || !S_ISDIR(status.st_mode);
  });
  return names;
}

std::vector<pid_t> cgroup_members(const std::string& folder) {
  std::vector<pid_t> members;
  for (const std::string& part : whole_tree(folder)) {
    const std::string text = os::read_file(part + "/cgroup.procs").value_or("");
    for (const std::string_view line : split(text, '\n')) {
      // A process in another PID namespace reads as 0, which kill() would take for our own group.
      const std::uint64_t process = parse_unsigned(line).value_or(0);
      if (process > 1) members.push_back(static_cast<pid_t>(process));
    }
  }
  return members;
}

void kill_cgroups(const std::vector<CgroupFolder>& folders) {
  for (const CgroupFolder& folder : folders) {
    if (folder.unified && write_setting(folder.path, "cgroup.kill", "1")) return;
    if (folder.has("pids")) (void)write_setting(folder.path, "pids.max", "0");
  }
  for (const CgroupFolder& folder : folders) {
    for (const pid_t process : cgroup_members(folder.path)) ::kill(process, SIGKILL);
  }
}

bool remove_cgroups(const std::vector<CgroupFolder>& folders) {
  bool gone = true;
  for (const CgroupFolder& folder : folders) {
    if (remove_one(folder.path)) continue;
    const std::vector<std::string> tree = whole_tree(folder.path);
    for (auto part = tree.rbegin(); part != tree.rend(); ++part) gone = remove_one(*part) && gone;
  }
  return gone;
}

}  // namespace rota::node
