// Trace: a workload as a file records it, cleaned so that it can be replayed.
//
// The format is recognised by content, never by the file's name. Reading stops at the first row
// that makes no sense; a row that makes sense but cannot be replayed is skipped and counted.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/result.h"
#include "model/time.h"

namespace rota::sim {

inline constexpr std::uint32_t kMaxTraceNodes = 1'000'000;
inline constexpr std::size_t kMaxTraceJobs = 20'000'000;

// A place in Trace::labels. 0 is none.
using Label = std::uint32_t;

struct TraceJob {
  std::string id;
  std::uint32_t user = 0;  // A place in Trace::users.
  Time submit{};
  Duration runtime{};  // Positive, and at most `limit`.
  Duration limit{};
  std::uint32_t nodes = 1;  // At most Trace::nodes.
  bool time_shared = false;
  Label queue = 0;
  Label project = 0;
  Label application = 0;
  Label group = 0;
};

struct Trace {
  std::vector<TraceJob> jobs;  // In the order of submission. Never empty.
  std::uint32_t nodes = 1;
  std::size_t skipped = 0;
  std::vector<std::string> remarks;  // What was skipped or assumed, for the user.
  std::string guess;           // The one of those that says how `nodes` was guessed, if it was.
  bool counts_cpus = false;    // Its nodes are really processors.
  std::optional<Time> origin;  // The real time at zero on its clock.
  std::vector<std::string> users{""};  // Their names may be empty.
  std::vector<std::string> labels{""};
};

// `path` is "-" for standard input. Without `nodes`, the machine is as large as the file says or,
// failing that, as its jobs show it must have been.
Result<Trace> read_trace(const std::string& path, std::optional<std::uint32_t> nodes);

}  // namespace rota::sim
