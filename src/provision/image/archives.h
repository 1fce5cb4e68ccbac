// Owners of libarchive's objects, and the steps that reading and writing archives share.
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "model/result.h"

namespace rota::provision {

using ArchiveHandle = std::unique_ptr<archive, int (*)(archive*)>;
using ArchiveEntry = std::unique_ptr<archive_entry, void (*)(archive_entry*)>;

// "WHAT: libarchive's reason".
Failure archive_failure(const ArchiveHandle& handle, std::string_view what);

// A tar file, plain or compressed.
Result<ArchiveHandle> open_tar(const std::string& path);
// Not yet opened. It writes POSIX tar in the form that GNU tar reads xattrs from.
ArchiveHandle new_tar_writer();

// Hands over the data of the reader's present entry, a block at a time. `what` opens an error.
Result<void> read_entry_data(const ArchiveHandle& reader, std::string_view what,
                             const std::function<Result<void>(std::string_view)>& take);

}  // namespace rota::provision
