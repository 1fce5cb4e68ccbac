#include "cli/fleet/sync_receiver.h"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <vector>

#include "cli/fleet/sync_place.h"
#include "cli/output.h"
#include "model/codec.h"
#include "model/limits.h"

namespace rota::cli {
namespace {

Result<std::string> take_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (std::fread(bytes.data(), 1, count, stdin) == count) return bytes;
  return fail("the transfer broke off; every file is whole, old or new");
}

// Empty at the end.
Result<std::optional<SyncEntry>> take_entry() {
  const Result<std::string> length = take_bytes(4);
  if (!length) return pass_on(length);
  std::size_t size = 0;
  for (const char byte : *length) size = (size << 8U) | static_cast<unsigned char>(byte);
  if (size == 0) return std::nullopt;
  if (size <= 4 * kMaxPathBytes) {
    const Result<std::string> frame = take_bytes(size);
    if (!frame) return pass_on(frame);
    Result<SyncEntry> entry = codec::decode<SyncEntry>(*frame);
    if (entry && entry->path.starts_with('/') && entry->kind <= SyncKind::Link)
      return std::move(*entry);
  }
  return fail("the input is not from `rota sync` of this release");
}

class Receiver {
 public:
  explicit Receiver(bool dry_run) : dry_run_(dry_run) {}

  Result<void> run() {
    Result<void> received = take_all();
    // Last, since a folder's mode may forbid writing in it.
    for (auto folder = unsettled_.rbegin(); folder != unsettled_.rend(); ++folder) {
      const Result<void> settled = SyncPlace::find(*folder, false).and_then(&SyncPlace::settle);
      if (!settled) tell(*folder, pass_on(settled));
    }
    return received;
  }

 private:
  Result<void> take_all() {
    while (true) {
      const Result<std::optional<SyncEntry>> next = take_entry();
      if (!next) return pass_on(next);
      if (!*next) return {};
      const SyncEntry& entry = **next;
      unread_ = entry.has_content ? entry.size : 0;
      // One complaint is enough for all that a folder holds.
      if (failed_folder_.empty() || !entry.path.starts_with(failed_folder_)) {
        const Result<SyncChange> change = bring_in_line(entry);
        if (!change && entry.kind == SyncKind::Folder) failed_folder_ = entry.path + '/';
        tell(entry, change);
      }
      if (Result<void> skipped = pass_content(-1, entry.path); !skipped) return skipped;
    }
  }

  Result<SyncChange> bring_in_line(const SyncEntry& entry) {
    const Result<SyncPlace> place = SyncPlace::find(entry, !dry_run_);
    if (!place) return pass_on(place);
    const SyncChange change = place->change();
    if (dry_run_ || change == SyncChange::None) return change;
    const auto fill = [&](int file) -> Result<void> {
      if (entry.has_content) return pass_content(file, entry.path);
      return fail("{} changed there meanwhile; sync it again", entry.path);
    };
    Result<void> done;
    if (change != SyncChange::Attributes) {
      done = place->put(fill);
    } else if (entry.kind != SyncKind::Folder) {
      done = place->settle();
    }
    if (!done) return pass_on(done);
    if (entry.kind == SyncKind::Folder) unsettled_.push_back(entry);
    return change;
  }

  // To nowhere if `file` is -1.
  Result<void> pass_content(int file, const std::string& path) {
    constexpr std::uint64_t kPiece = 65536;
    while (unread_ > 0) {
      const Result<std::string> bytes = take_bytes(std::min(unread_, kPiece));
      if (!bytes) return pass_on(bytes);
      unread_ -= bytes->size();
      if (file >= 0 && !os::write_all(file, *bytes)) return fail_errno("cannot write " + path);
    }
    return {};
  }

  // A change is told at once, so that it is known even if this process is killed.
  void tell(const SyncEntry& entry, const Result<SyncChange>& change) const {
    if (change == SyncChange::None) return;
    print_line(format_finding(
        {entry.index, change.value_or(SyncChange::Failed), change ? "" : change.error().message}));
    if (!dry_run_) flush_output();
  }

  bool dry_run_;
  std::uint64_t unread_ = 0;
  std::string failed_folder_;
  std::vector<SyncEntry> unsettled_;
};

}  // namespace

Result<void> receive_entries(bool dry_run) {
  (void)std::signal(SIGXFSZ, SIG_IGN);
  return Receiver{dry_run}.run();
}

}  // namespace rota::cli
