// Sketch: where the jobs of a replay ran, as the facts from which a chart is drawn.
#pragma once

#include <vector>

#include "model/plan_facts.h"
#include "sim/replay.h"

namespace rota::sim {

// Past either, the jobs that start later are left out.
inline constexpr std::size_t kMaxSketchedJobs = 100'000;
inline constexpr std::size_t kMaxSketchedSeats = 500'000;
// On a larger machine several nodes share a row.
inline constexpr std::size_t kMaxSketchedRows = 10'000;

class Sketch {
 public:
  // It leaves out the jobs that end within `skipped` of the first submission.
  Sketch(const Trace& trace, const Scenario& scenario, Duration skipped);

  // For replay().
  void on_start(std::size_t place, Time start, const std::vector<NodeCharge>& nodes);

  // Whether the facts' times are real ones. Otherwise they are on the trace's clock.
  bool dated() const;
  // Whether a limit has left jobs out.
  bool truncated() const { return facts_.whole.end < kNever; }
  // Their `whole` is the time that they cover.
  PlanFacts finish(const Replayed& replayed) &&;

 private:
  const Trace& trace_;
  Time from_;
  std::size_t fold_;  // Nodes in a row.
  PlanFacts facts_;
  std::size_t seats_ = 0;
};

}  // namespace rota::sim
