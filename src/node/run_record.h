// RunRecord: what the spool holds about one run. The agent creates it; from then until its exit
// only the supervisor writes it.
//
// A record is rewritten in place with one write of less than a page, and never shrinks. So kill -9
// cannot tear it, and a disk that has filled up since the launch still takes the outcome.
#pragma once

#include <optional>
#include <string>

#include "model/job.h"

namespace rota::node {

// The number that a run's processes carry. See node/process_tree.h.
enum class ProcessMark : std::uint64_t {};

struct RunRecord {
  ProcessMark mark{};
  bool started = false;  // Set before any process of the job exists.
  std::optional<RunOutcome> outcome;
  ROTA_FIELDS(mark, started, outcome)
};

Result<void> write_record(int file, RunRecord record);
// One that is missing or unreadable, as after a power cut, reads as never started.
RunRecord read_record(const std::string& path);

// The paths of one run's files. They lie side by side, which is quicker than a folder for each.
struct RunFiles {
  std::string record;  // SPOOL/JOB.ATTEMPT
  std::string socket() const { return record + ".socket"; }
  std::string script() const { return record + ".script"; }
  std::string nodes() const { return record + ".nodes"; }
  std::string fence() const { return record + ".fence"; }  // See node/agent/node_fences.h.
  std::string entry() const { return record + ".entry"; }  // See node/job_entry.h.
};

}  // namespace rota::node
