// The file that holds archived jobs: a first line that names the format, and then frames.
//
// A frame is a length and a checksum, of eight bytes each and the low byte first, and a record in
// the form of model/codec.h. The first is the head, and the last says how many jobs came before it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "os/descriptor.h"
#include "wire/account_requests.h"

namespace rota::cli {

struct ArchiveHead {
  std::string cluster;
  Time until{};
  std::vector<NodeCapacity> nodes;
  ROTA_FIELDS(cluster, until, nodes)
};

struct ArchivePart {
  std::vector<JobView> jobs;
  std::vector<wire::ArchivedJob> receipts;
  std::vector<LedgerEntry> runs;
  ROTA_FIELDS(jobs, receipts, runs)
};

// The file gets its name only when it is whole and on the disk, and never takes another's.
class ArchiveWriter {
 public:
  explicit ArchiveWriter(std::string path) : path_(std::move(path)) {}
  ArchiveWriter(const ArchiveWriter&) = delete;
  ArchiveWriter& operator=(const ArchiveWriter&) = delete;
  ~ArchiveWriter();

  Result<void> begin(ArchiveHead head);
  Result<void> add(ArchivePart part);
  Result<void> finish();

 private:
  Result<void> write(std::string_view bytes);

  std::string path_;
  std::string draft_;  // Its name meanwhile, where the file system has no unnamed files.
  os::Descriptor file_;
  std::uint64_t jobs_ = 0;
};

// Fails if the file is not whole, though perhaps after some parts.
Result<void> read_archive(const std::string& path,
                          const std::function<Result<void>(const ArchiveHead&)>& on_head,
                          const std::function<void(ArchivePart&)>& on_part);

}  // namespace rota::cli
