#include "model/file_system.h"

#include <glob.h>
#include <sys/vfs.h>

#include <array>
#include <cstdint>

namespace rota {
namespace {

struct Kind {
  std::uint32_t magic;
  std::string_view name;
};

constexpr std::array<Kind, 11> kNetworkKinds{{{0x6969, "NFS"},
                                              {0x517B, "SMB"},
                                              {0xFE534D42, "SMB"},
                                              {0xFF534D42, "CIFS"},
                                              {0x5346414F, "AFS"},
                                              {0x6B414653, "AFS"},
                                              {0x00C36400, "Ceph"},
                                              {0x0BD00BD0, "Lustre"},
                                              {0x47504653, "GPFS"},
                                              {0x19830326, "BeeGFS"},
                                              {0xAAD7AAEA, "PanFS"}}};

}  // namespace

std::optional<std::string_view> network_file_system(std::string path) {
  struct statfs status {};
  while (::statfs(path.c_str(), &status) != 0) {
    if (path == "/" || path == ".") return std::nullopt;
    const std::size_t slash = path.rfind('/');
    path = slash == std::string::npos ? "." : path.substr(0, slash == 0 ? 1 : slash);
  }
  for (const Kind& kind : kNetworkKinds) {
    if (kind.magic == static_cast<std::uint32_t>(status.f_type)) return kind.name;
  }
  return std::nullopt;
}

std::vector<std::string> matching_paths(const std::string& pattern) {
  glob_t found{};
  std::vector<std::string> paths;
  if (::glob(pattern.c_str(), 0, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  ::globfree(&found);
  return paths;
}

}  // namespace rota
