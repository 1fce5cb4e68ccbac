// Putting a backup back. What it replaces is kept in a folder beside the store, which it names.
//
// The archive is checked and unpacked before anything is touched. The old store then leaves first
// and the new one comes last, so an interrupted restore leaves a head that refuses to start.
#pragma once

#include <string>
#include <vector>

#include "cli/installed/archive.h"

namespace rota::cli::installed {

// What a head's backup holds beside the store.
struct HeadFile {
  std::string name;  // In the manifest.
  std::string path;
};
std::vector<HeadFile> head_files();

struct Restored {
  Time made{};
  std::string kept;  // Empty if nothing was replaced.
};

// Also starts the daemons. `address` is the head's new one; empty keeps the old.
Result<Restored> restore_head(const std::string& archive, const std::string& address);
// The cluster must be down, and stays so.
Result<Restored> restore_personal(const std::string& archive, const std::string& directory);

}  // namespace rota::cli::installed
