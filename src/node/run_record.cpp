#include "node/run_record.h"

#include <unistd.h>

#include "model/codec.h"
#include "os/files.h"

namespace rota::node {

Result<void> write_record(int file, RunRecord record) {
  constexpr std::size_t kLongestMessage = 2800;
  constexpr std::size_t kLongestFault = 1000;
  if (std::optional<RunOutcome>& outcome = record.outcome) {
    outcome->message.resize(std::min(outcome->message.size(), kLongestMessage));
    outcome->node_fault.resize(std::min(outcome->node_fault.size(), kLongestFault));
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
