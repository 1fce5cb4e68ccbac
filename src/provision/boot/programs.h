// ProgramArchive: the head's own copy of Rota, packed for a node's /usr/local. So nodes always run
// the head's version, whatever the age of their image.
#pragma once

#include <mutex>
#include <string>

#include "provision/image/store.h"

namespace rota::provision {

// The folder that holds bin/ and share/.
Result<std::string> installation_prefix();

// Several threads may use it at once.
class ProgramArchive {
 public:
  // Links the archive, a tar file compressed by zstd, at `path`. It is packed into `folder`, and
  // again whenever a program has changed.
  Result<StoredFile> link(const std::string& folder, const std::string& path);

 private:
  std::mutex mutex_;
  std::string packed_;  // The names, sizes and times of what is in it.
  StoredFile archive_;
};

}  // namespace rota::provision
