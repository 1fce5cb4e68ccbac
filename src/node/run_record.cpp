#include "node/run_record.h"

#include <unistd.h>

#include "model/codec.h"
#include "os/files.h"

namespace rota::node {

Result<void> write_record(int file, RunRecord record) {
  constexpr std::size_t kLongestMessage = 3000;
  if (record.outcome && record.outcome->message.size() > kLongestMessage) {
    record.outcome->message.resize(kLongestMessage);
  }
  const std::string bytes = codec::encode(record);
  if (::pwrite(file, bytes.data(), bytes.size(), 0) != static_cast<ssize_t>(bytes.size())) {
    return fail_errno("cannot write to the node's spool");
  }
  return {};
}

RunRecord read_record(const std::string& path) {
  return codec::decode<RunRecord>(os::read_file(path).value_or("")).value_or(RunRecord{});
}

}  // namespace rota::node
