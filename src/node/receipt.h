// Receipt: how much of a run's output the submitting host has, in SPOOL/receipts/JOB.ATTEMPT.NODE.
//
// The output file cannot say so itself: it may hold other jobs' lines, and its owner may change it.
// A receipt is rewritten in place with one small write, and locked while a courier uses it.
#pragma once

#include <optional>
#include <string>

#include "node/delivery_messages.h"
#include "os/descriptor.h"

namespace rota::node {

struct StreamProgress {
  bool begun = false;  // The file has been truncated, if it was to be.
  Extent extent;       // Is on the disk.
  // Set while more is being added: where in the file that starts. Any amount of it may be there.
  std::optional<std::uint64_t> anchor;
  ROTA_FIELDS(begun, extent, anchor)
};

class Receipt {
 public:
  // For a sender that has been admitted. Unavailable while another courier has it.
  static Result<Receipt> open(const std::string& spool, const Consignment& consignment,
                              const std::string& sender);
  static bool exists(const std::string& spool, RunKey run, const std::string& sender);

  StreamProgress& progress(JobStream stream) {
    return stream == JobStream::Output ? content_.output : content_.error;
  }
  // Both work for a process that has given up the right to open the file.
  Result<void> save() const;
  Result<void> sync() const;
  void remove() const;

 private:
  struct Content {
    Time submitted{};
    StreamProgress output;
    StreamProgress error;
    ROTA_FIELDS(submitted, output, error)
  };

  std::string path_;
  os::Descriptor file_;
  Content content_;
};

// Takes an exclusive lock, unless another process holds one for a whole second.
bool lock_soon(int file);

}  // namespace rota::node
