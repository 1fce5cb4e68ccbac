// Where a receiving courier puts what arrives. The caller is the job's owner, so a link in a path
// leads only where that user could write anyway.
#pragma once

#include <memory>
#include <string>

#include "node/receipt.h"

namespace rota::node {

// One that is dropped before close() can be opened again, and goes on from extent().
class DeliverySink {
 public:
  virtual ~DeliverySink() = default;
  virtual Extent extent() const = 0;
  virtual Result<void> rewind() = 0;
  virtual Result<void> write(std::string_view bytes) = 0;
  virtual Result<void> close() = 0;
};

using DeliverySinkPtr = std::unique_ptr<DeliverySink>;

// Appends each byte of a stream to `path` exactly once, whenever a courier is killed, and although
// other jobs append to it too.
Result<DeliverySinkPtr> open_stream_sink(const std::string& path, bool truncate, Receipt& receipt,
                                         JobStream stream);

// Fills a hidden file beside `path`, which takes the place of what has that name once it is whole.
// The caller syncs it and its folder after that.
Result<DeliverySinkPtr> open_file_sink(const std::string& path, std::uint32_t mode, RunKey run);

}  // namespace rota::node
