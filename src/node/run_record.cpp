#include "node/run_record.h"

#include <unistd.h>

#include <array>
#include <cstring>

#include "model/codec.h"

namespace rota::node {
namespace {

// It comes first, because the end of a longer record may follow.
using RecordLength = std::uint16_t;

}  // namespace

Result<void> write_record(int file, RunRecord record) {
  constexpr std::size_t kLongestMessage = 2800;
  constexpr std::size_t kLongestFault = 1000;
  if (std::optional<RunOutcome>& outcome = record.outcome) {
    outcome->message.resize(std::min(outcome->message.size(), kLongestMessage));
    outcome->node_fault.resize(std::min(outcome->node_fault.size(), kLongestFault));
  }
  std::string bytes = codec::encode(record);
  const auto length = static_cast<RecordLength>(bytes.size());
  bytes.insert(0, reinterpret_cast<const char*>(&length), sizeof length);
  if (::pwrite(file, bytes.data(), bytes.size(), 0) != static_cast<ssize_t>(bytes.size())) {
    return fail_errno("cannot write to the node's spool");
  }
  return {};
}

RunRecord read_record(int file) {
  std::array<char, 4096> page{};
  RecordLength length = 0;
  if (::pread(file, page.data(), page.size(), 0) <= 0) return {};
  std::memcpy(&length, page.data(), sizeof length);
  const std::string_view bytes{page.data(), page.size()};
  return codec::decode<RunRecord>(bytes.substr(sizeof length, length)).value_or(RunRecord{});
}

RunFiles::RunFiles(const std::string& spool, RunKey run)
    : stem(compose("{}/{}.{}", spool, number(run.job), number(run.attempt))) {}

}  // namespace rota::node
