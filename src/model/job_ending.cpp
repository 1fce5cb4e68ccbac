#include "model/job_ending.h"

namespace rota {

std::string_view fate_verb(JobState state) {
  switch (state) {
    case JobState::Completed: return "completed";
    case JobState::Cancelled: return "was cancelled";
    case JobState::Timeout: return "reached its time limit";
    case JobState::NodeFail: return "lost a node";
    case JobState::OutOfMemory: return "ran out of memory";
    default: return "failed";
  }
}

std::string last_note(const Job& job) {
  for (auto change = job.changes.rbegin(); change != job.changes.rend(); ++change) {
    // A note from before the last start, such as "released", does not explain the end.
    if (change->state != job.state && change->state != JobState::Completing) break;
    if (!change->note.empty()) return change->note;
  }
  return {};
}

}  // namespace rota
