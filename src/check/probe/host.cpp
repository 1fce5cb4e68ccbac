#include "check/probe/host.h"

#include <fnmatch.h>
#include <ifaddrs.h>
#include <mntent.h>
#include <net/if.h>
#include <netdb.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "model/text.h"
#include "os/files.h"

namespace rota::check::probe {

std::string word(const Question& question, std::size_t index) {
  return index < question.words.size() ? question.words[index] : "";
}

std::string text_in(const std::string& path) {
  return std::string{trim(os::read_file(path).value_or(""))};
}

Words names_in(const std::string& folder) {
  Words names = os::list_directory(folder).value_or(Words{});
  std::ranges::sort(names);
  return names;
}

Words paths_below(const std::string& folder) {
  Words paths;
  Words waiting{folder};
  while (!waiting.empty()) {
    const std::string parent = std::move(waiting.back());
    waiting.pop_back();
    for (const std::string& name : names_in(parent)) {
      paths.push_back(compose("{}/{}", parent == "/" ? "" : parent, name));
      struct stat status {};
      if (::lstat(paths.back().c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
        waiting.push_back(paths.back());
      }
    }
  }
  return paths;
}

bool matches_any(const std::string& path, const Words& patterns) {
  return std::ranges::any_of(patterns, [&path](const std::string& pattern) {
    return ::fnmatch(pattern.c_str(), path.c_str(), 0) == 0;
  });
}

bool is_within(std::string_view path, std::string_view folder) {
  if (folder.ends_with('/')) folder.remove_suffix(1);
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

std::string real_path(const std::string& path) {
  std::error_code error;
  std::string real = std::filesystem::weakly_canonical(path, error);
  if (real.size() > 1 && real.ends_with('/')) real.pop_back();
  return error ? path : real;
}

bool is_network_type(std::string_view type) {
  constexpr auto kTypes = std::to_array<std::string_view>(
      {"nfs", "nfs4", "lustre", "gpfs", "beegfs", "ceph", "cifs", "smb3", "9p", "virtiofs", "afs",
       "panfs", "wekafs", "fuse.glusterfs", "fuse.sshfs", "autofs"});
  return std::ranges::find(kTypes, type) != kTypes.end();
}

Facts own_addresses() {
  Facts found;
  ifaddrs* all = nullptr;
  if (::getifaddrs(&all) != 0) return found;
  for (const ifaddrs* one = all; one != nullptr; one = one->ifa_next) {
    if (one->ifa_addr == nullptr || (one->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP) continue;
    std::array<char, NI_MAXHOST> text{};
    if (::getnameinfo(one->ifa_addr, sizeof(sockaddr_in6), text.data(), text.size(), nullptr, 0,
                      NI_NUMERICHOST) == 0 &&
        !std::string_view{text.data()}.starts_with("fe80:")) {
      found.emplace(text.data(), one->ifa_name);
    }
  }
  ::freeifaddrs(all);
  return found;
}

std::map<std::string, Mount> mount_table() {
  std::map<std::string, Mount> table;
  FILE* file = ::setmntent("/proc/self/mounts", "re");
  if (file == nullptr) return table;
  while (const mntent* entry = ::getmntent(file)) {
    table[entry->mnt_dir] = {entry->mnt_fsname, entry->mnt_type,
                             std::string_view{entry->mnt_opts}.starts_with("ro")};
  }
  ::endmntent(file);
  return table;
}

}  // namespace rota::check::probe
