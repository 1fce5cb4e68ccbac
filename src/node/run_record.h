// RunRecord: what the spool holds about one run. The agent writes it first; from then until the
// run's end only the supervisor does.
//
// A record is rewritten in place with one write of less than a page, and its file never shrinks. So
// kill -9 cannot tear it, and a disk that has filled up since the launch still takes the outcome.
// Steps that do not fit in the page follow it, and are lost if that disk has no room for them.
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
  RunKey run;
  std::uint32_t overflow_bytes = 0;  // Only in the file: the length of those steps.
  bool began() const { return started || outcome; }
  ROTA_FIELDS(mark, started, outcome, run, overflow_bytes)
};

Result<void> write_record(int file, RunRecord record);
// One that is empty or unreadable, as after a power cut, reads as never started.
RunRecord read_record(int file);

// A seat is the files that a supervisor uses for one run after another. Making and removing them
// for each run would cost half as much as a trivial job does.
struct SeatFiles {
  std::string record;  // SPOOL/seatN
  std::string socket() const { return record + ".socket"; }
  std::string script() const { return record + ".script"; }
  std::string nodes() const { return record + ".nodes"; }
};

// The files that only a fenced run has.
struct RunFiles {
  RunFiles(const std::string& spool, RunKey run);
  std::string stem;                                      // SPOOL/JOB.ATTEMPT
  std::string fence() const { return stem + ".fence"; }  // See node/agent/node_fences.h.
  std::string entry() const { return stem + ".entry"; }  // See node/job_entry.h.
};

}  // namespace rota::node
