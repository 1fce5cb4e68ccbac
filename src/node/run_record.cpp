#include "node/run_record.h"

#include <unistd.h>

#include <array>
#include <cstring>

#include "model/codec.h"
#include "model/limits.h"

namespace rota::node {
namespace {

// It comes first, because the end of a longer record may follow.
using RecordLength = std::uint16_t;
constexpr std::size_t kRecordPage = 4096;

// It names its run, since after a power cut the file may hold an earlier one's.
struct OverflowingSteps {
  RunKey run;
  std::vector<StepRecord> steps;
  ROTA_FIELDS(run, steps)
};

// Their length, or 0 if they could not be written.
std::uint32_t write_overflow(int file, const OverflowingSteps& overflow) {
  const std::string bytes = codec::encode(overflow);
  const ssize_t written = ::pwrite(file, bytes.data(), bytes.size(), kRecordPage);
  return written == static_cast<ssize_t>(bytes.size()) ? static_cast<std::uint32_t>(written) : 0;
}

std::vector<StepRecord> read_overflow(int file, const RunRecord& record) {
  std::string bytes(std::min<std::size_t>(record.overflow_bytes, kMaxMessageBytes), '\0');
  if (::pread(file, bytes.data(), bytes.size(), kRecordPage) <= 0) return {};
  Result<OverflowingSteps> overflow = codec::decode<OverflowingSteps>(bytes);
  if (!overflow || overflow->run != record.run) return {};
  return std::move(overflow->steps);
}

}  // namespace

Result<void> write_record(int file, RunRecord record) {
  constexpr std::size_t kLongestMessage = 2800;
  constexpr std::size_t kLongestFault = 1000;
  if (std::optional<RunOutcome>& outcome = record.outcome) {
    outcome->message.resize(std::min(outcome->message.size(), kLongestMessage));
    outcome->node_fault.resize(std::min(outcome->node_fault.size(), kLongestFault));
  }
  std::string bytes = codec::encode(record);
  if (record.outcome && bytes.size() + sizeof(RecordLength) > kRecordPage) {
    record.overflow_bytes =
        write_overflow(file, {record.run, std::exchange(record.outcome->steps, {})});
    bytes = codec::encode(record);
  }
  const auto length = static_cast<RecordLength>(bytes.size());
  bytes.insert(0, reinterpret_cast<const char*>(&length), sizeof length);
  if (::pwrite(file, bytes.data(), bytes.size(), 0) != static_cast<ssize_t>(bytes.size())) {
    return fail_errno("cannot write to the node's spool");
  }
  return {};
}

RunRecord read_record(int file) {
  std::array<char, kRecordPage> page{};
  RecordLength length = 0;
  if (::pread(file, page.data(), page.size(), 0) <= 0) return {};
  std::memcpy(&length, page.data(), sizeof length);
  const std::string_view bytes{page.data(), page.size()};
  RunRecord record =
      codec::decode<RunRecord>(bytes.substr(sizeof length, length)).value_or(RunRecord{});
  if (record.outcome && record.overflow_bytes > 0) {
    record.outcome->steps = read_overflow(file, record);
  }
  return record;
}

RunFiles::RunFiles(const std::string& spool, RunKey run)
    : stem(compose("{}/{}.{}", spool, number(run.job), number(run.attempt))) {}

}  // namespace rota::node
