// A planned absence is, to the planner, a job that takes one whole node. So it needs no class of
// its own while it lasts, and it is placed, moved and ended by the code that keeps promises.
//
// It has an id that no real job has, and nobody is told of its promise. A reimage's booking is
// handed out for storing, so that it keeps its place. A sleep's follows from the node's record.
#pragma once

#include "model/ids.h"

namespace rota::plan {

inline constexpr std::uint64_t kFirstAbsenceId = std::uint64_t{1} << 62U;
inline constexpr std::uint64_t kFirstSleepId = kFirstAbsenceId + (kFirstAbsenceId / 2);

// A node that sleeps may wait for its reimage too.
constexpr JobId sleep_id(NodeId node) { return JobId{kFirstSleepId + number(node)}; }
constexpr JobId reimage_id(NodeId node) { return JobId{kFirstAbsenceId + number(node)}; }
constexpr NodeId reimaged_node(JobId job) {
  return NodeId{static_cast<std::uint32_t>(number(job) - kFirstAbsenceId)};
}
constexpr bool is_absence(JobId job) { return number(job) >= kFirstAbsenceId; }
constexpr bool is_sleep(JobId job) { return number(job) >= kFirstSleepId; }

}  // namespace rota::plan
