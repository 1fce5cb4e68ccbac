// Archive: the file that `rota backup` writes.
//
// It is a copy of the store, then the encoded Manifest, then a footer: the store's size, a mark,
// and the SHA-256 of all before it. The store comes first so that SQLite can write it in place.
#pragma once

#include <string>
#include <vector>

#include "model/result.h"
#include "model/time.h"

namespace rota::cli::installed {

struct SavedFile {
  std::string name;  // One of a fixed set; never used as a path.
  std::string content;
  ROTA_FIELDS(name, content)
};

struct Manifest {
  Time made{};
  bool personal = false;
  std::vector<SavedFile> files;
  std::string head_host;  // On etcd, where the roster may name another head than this one.
  std::string cluster;
  std::uint16_t port = 0;  // The controller's. 0 is the usual one.
  ROTA_FIELDS(made, personal, files, head_host, cluster, port)
};

// Replaces `path` in one step with an archive of mode 0600, which it has synced and read back.
Result<void> write_archive(const std::string& path, const std::string& store,
                           const Manifest& manifest);

// Checks every byte. Unless `store` is empty, it also makes that file from the archive's copy.
Result<Manifest> read_archive(const std::string& path, const std::string& store = "");

}  // namespace rota::cli::installed
