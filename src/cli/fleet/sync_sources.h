// The files that `rota sync` was given, on the host where it was typed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/fleet/sync_entry.h"
#include "client/fleet/fleet.h"

namespace rota::cli {

struct SyncSource {
  std::string path;  // Here.
  SyncEntry entry;
};

struct SyncWishes {
  std::vector<std::string> paths;
  std::optional<std::string> to;
  std::optional<std::string> owner;
};

struct SyncSources {
  std::vector<SyncSource> sources;  // An entry's index is its place here.
  std::vector<std::string> destinations;
  std::vector<std::string> warnings;
};

// Reads every file, so that one that cannot be read fails before any host is touched.
Result<SyncSources> gather_sources(const SyncWishes& wishes);

struct SentSource {
  const SyncSource* source = nullptr;
  bool with_content = false;
};
// The far side's input. Files are read as they are asked for; one that has changed by then does not
// match its digest, and is refused there.
client::InputSource sync_stream(const std::vector<SentSource>& sent);

}  // namespace rota::cli
