// Draft: a folder in which something is prepared for the store, and that is gone afterwards
// however its maker ends.
//
// The maker holds a lock on the folder. A child process waits for that lock and then removes the
// folder, which covers `kill -9`; and each new draft removes those that nobody holds, which covers
// a power cut.
#pragma once

#include <sys/types.h>

#include <string>
#include <utility>

#include "os/descriptor.h"
#include "provision/image/store.h"

namespace rota::provision {

// Waits for it. Whoever changes the store holds it, briefly.
Result<os::Descriptor> lock_store(const std::string& state);

class Draft {
 public:
  // The caller has one thread, and does not hold the store's lock.
  static Result<Draft> begin(const std::string& state);
  Draft(Draft&& other) noexcept
      : folder_(std::move(other.folder_)),
        lock_(std::move(other.lock_)),
        sweeper_(std::exchange(other.sweeper_, 0)) {}
  Draft& operator=(Draft&& other) = delete;
  ~Draft();

  const std::string& folder() const { return folder_; }
  // A folder inside, for the files that will be kept.
  std::string product() const { return folder_ + "/product"; }
  // A program that works in the folder inherits this, so that the folder outlasts it.
  int lock() const { return lock_.get(); }

  // Makes a file of the product durable and read-only. The result has its bare name.
  Result<StoredFile> seal(const std::string& name, mode_t mode = 0444) const;
  // Copies a regular file into the product, and seals it.
  Result<StoredFile> take(const std::string& source, const std::string& name) const;
  Result<void> add(const std::string& name, std::string_view bytes, mode_t mode = 0444) const;
  // Renames the product, durably.
  Result<void> deliver(const std::string& destination) const;

 private:
  Draft() = default;

  std::string folder_;
  os::Descriptor lock_;
  pid_t sweeper_ = 0;
};

// Takes a folder out of the store in one step. It is deleted with `bin`.
Result<void> discard(const std::string& folder, const Draft& bin);

}  // namespace rota::provision
