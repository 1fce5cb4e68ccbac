#include "sim/sketch.h"

#include <algorithm>

namespace rota::sim {

Sketch::Sketch(const Trace& trace, const Scenario& scenario, Duration skipped)
    : trace_(trace),
      from_(trace.jobs.front().submit + skipped),
      fold_((scenario.nodes.size() + kMaxSketchedRows - 1) / kMaxSketchedRows) {
  const std::vector<ScenarioNode>& nodes = scenario.nodes;
  for (std::size_t first = 0; first < nodes.size(); first += fold_) {
    const std::size_t last = std::min(first + fold_, nodes.size()) - 1;
    NodeFact row{.id = NodeId{static_cast<std::uint32_t>(facts_.nodes.size())},
                 .name = nodes[first].name + (last > first ? ".." + nodes[last].name : "")};
    for (std::size_t node = first; node <= last; ++node) row.cpus += nodes[node].cpus;
    facts_.nodes.push_back(std::move(row));
  }
}

void Sketch::on_start(std::size_t place, Time start, const std::vector<NodeCharge>& nodes) {
  if (start + trace_.jobs[place].runtime <= from_) return;
  if (facts_.stays.size() >= kMaxSketchedJobs || seats_ >= kMaxSketchedSeats) {
    facts_.whole.end = std::min(facts_.whole.end, start);
    return;
  }
  std::vector<NodeCharge> sorted = nodes;
  std::ranges::sort(sorted, {}, &NodeCharge::node);
  std::vector<NodeCharge> rows;
  for (const NodeCharge& charge : sorted) {
    const NodeId row{static_cast<std::uint32_t>(number(charge.node) / fold_)};
    if (rows.empty() || rows.back().node != row) rows.push_back({row});
    rows.back().millicpus += charge.millicpus;
  }
  facts_.stays.push_back({.id = JobId{place + 1}, .seats = seats_of(rows)});
  seats_ += facts_.stays.back().seats.size();
}

bool Sketch::dated() const { return trace_.origin || trace_.jobs.front().submit > kEarliestDate; }

PlanFacts Sketch::finish(const Replayed& replayed) && {
  const Duration shift = trace_.origin.value_or(Time{}).time_since_epoch();
  Time last_end = from_ + std::chrono::seconds{1};
  for (Stay& stay : facts_.stays) {
    const TraceJob& job = trace_.jobs[number(stay.id) - 1];
    const ReplayedJob& outcome = replayed.jobs[number(stay.id) - 1];
    const Time end = outcome.start + job.runtime - outcome.cut;
    last_end = std::max(last_end, end);
    stay.state = outcome.cut > Duration::zero() ? JobState::Timeout : JobState::Completed;
    stay.time = {outcome.start + shift, end + shift};
    if (outcome.promised) stay.promised = *outcome.promised + shift;
    facts_.names.push_back({.id = stay.id,
                            .label = job.id,
                            .name = trace_.labels[job.application],
                            .user = trace_.users[job.user],
                            .queue = trace_.labels[job.queue],
                            .project = trace_.labels[job.project],
                            .submitted = job.submit + shift});
  }
  facts_.whole = {from_ + shift, std::min(facts_.whole.end, last_end) + shift};
  return std::move(facts_);
}

}  // namespace rota::sim
