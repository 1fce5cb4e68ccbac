// Trace: a workload as a file records it, cleaned so that it can be replayed.
//
// The format is recognised by content, never by the file's name. Reading stops at the first row
// that makes no sense; a row that makes sense but cannot be replayed is skipped and counted.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/result.h"
#include "sim/replay.h"

namespace rota::sim {

inline constexpr std::uint32_t kMaxTraceNodes = 1'000'000;
inline constexpr std::size_t kMaxTraceJobs = 20'000'000;

struct Trace {
  std::vector<TraceJob> jobs;  // In the order of submission. Never empty.
  std::uint32_t nodes = 1;
  std::size_t skipped = 0;
  std::vector<std::string> remarks;  // What was skipped or assumed, for the user.
};

// `path` is "-" for standard input. Without `nodes`, the machine is as large as the file says or,
// failing that, as its jobs show it must have been.
Result<Trace> read_trace(const std::string& path, std::optional<std::uint32_t> nodes);

}  // namespace rota::sim
