// RootReader: the entries of a root file system, from a folder or from a tar file alike.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "provision/image/archives.h"

namespace rota::provision {

class RootReader {
 public:
  // In a folder it follows no link and enters no other file system.
  static Result<RootReader> open(const std::string& source);

  // Null after the last. The entry's path, and a hard link's target, are plain; the root's is
  // empty. It lasts until the next call.
  Result<archive_entry*> next();
  // Of that entry.
  Result<void> read_data(const std::function<Result<void>(std::string_view)>& take) const;

 private:
  Result<void> make_plain(archive_entry* entry) const;

  std::string source_;
  std::string folder_;  // The real path, if the source is a folder.
  ArchiveHandle reader_{nullptr, ::archive_read_free};
  std::unique_ptr<archive_entry_linkresolver, void (*)(archive_entry_linkresolver*)> links_{
      nullptr, ::archive_entry_linkresolver_free};
};

}  // namespace rota::provision
