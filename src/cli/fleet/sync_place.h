// SyncPlace: where one entry belongs on the far side of `rota sync`.
//
// Root may be writing into a user's folder. So all is done through descriptors, and a link on the
// way is followed only if it belongs to root or to this process's user.
#pragma once

#include <functional>

#include "cli/fleet/sync_entry.h"
#include "os/descriptor.h"

namespace rota::cli {

class SyncPlace {
 public:
  // Writes the entry's content to a file.
  using Fill = std::function<Result<void>(int file)>;

  // With `make_way`, missing folders above it are made. The entry must outlive the place.
  static Result<SyncPlace> find(const SyncEntry& entry, bool make_way);

  SyncChange change() const { return change_; }
  // A reader sees the old file or link, or the new one with its mode and owner, also after a power
  // cut. A new folder is closed to others until settle().
  Result<void> put(const Fill& fill) const;
  // Sets the mode and the owner.
  Result<void> settle() const;

 private:
  explicit SyncPlace(const SyncEntry& entry);
  Result<SyncChange> compare();
  Result<SyncChange> compare_folder();
  Result<void> put_file(const std::string& draft, const Fill& fill) const;
  Result<void> put_link(const std::string& draft) const;
  Result<void> set_attributes(int file) const;
  Result<void> set_link_owner(const std::string& name) const;

  const SyncEntry* entry_;
  std::string name_;
  os::Descriptor folder_;  // Empty if it is missing.
  os::Descriptor present_;
  SyncChange change_ = SyncChange::Create;
};

}  // namespace rota::cli
