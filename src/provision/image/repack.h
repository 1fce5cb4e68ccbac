// Writes a root as the archive that nodes download, in one pass and without unpacking it, so that
// it needs no privilege and nothing in the root can touch the head.
#pragma once

#include <map>
#include <string>

#include "provision/image/draft.h"
#include "provision/image/outline.h"

namespace rota::provision {

inline constexpr const char* kRootArchiveName = "root.tar.zst";

struct Repacked {
  Outline outline;
  // The kernels and initrds in /boot, which are left out of the archive to spare the nodes' memory:
  // from each one's name to a copy in the draft.
  std::map<std::string, std::string> boot_files;
};

// `source` is a folder or a tar file. The archive goes into the draft's product.
Result<Repacked> repack_root(const std::string& source, const Draft& draft);

}  // namespace rota::provision
