#include "compat/job_facts.h"

#include <algorithm>

#include "cli/job_text.h"
#include "cli/selection.h"
#include "compat/slurm_words.h"
#include "model/limits.h"
#include "model/text.h"

namespace rota::compat {

bool has_run(const JobView& view) {
  return !view.job.array && view.job.start && view.job.state != JobState::Pending;
}

std::optional<Time> eligible_time(const Job& job) { return std::max(job.eligible, job.not_before); }

std::optional<Time> start_time(const JobView& view) {
  if (has_run(view)) return view.job.start;
  const bool waits = cli::row_state(view) == JobState::Pending;
  return waits ? cli::whole_second_up(view.expected) : view.job.end;
}

std::optional<Time> end_time(const JobView& view) {
  if (view.job.end && cli::row_state(view) != JobState::Pending) return view.job.end;
  const std::optional<Time> start = start_time(view);
  if (!start || !view.job.spec->limit) return std::nullopt;
  const Duration limit = run_limit(view.job);
  return limit >= kMaxDuration ? kNever : *start + limit;
}

ExitStatus script_exit(const Job& job) {
  return job.array ? ExitStatus{} : job.exit.value_or(ExitStatus{});
}

ExitStatus derived_exit(const Job& job) {
  ExitStatus highest;
  for (const StepRecord& step : job.steps) {
    if (step.exit && wait_status(*step.exit) > wait_status(highest)) highest = *step.exit;
  }
  return highest;
}

std::int64_t wait_status(ExitStatus exit) { return exit.code * 256 + exit.signal; }

std::string exit_text(ExitStatus exit) { return compose("{}:{}", exit.code, exit.signal); }

std::int64_t task_count(const JobView& view) {
  std::int64_t placed = 0;
  for (const NodeShare& share : view.job.nodes) placed += share.tasks;
  if (placed != 0) return placed;
  const Shape& shape = view.job.spec->shape;
  if (shape.tasks) return *shape.tasks;
  return std::int64_t{view.node_count} * shape.tasks_per_node.value_or(1);
}

std::string sharing_word(const Shape& shape) {
  if (shape.sharing == Sharing::Exclusive) return "NO";
  return shape.sharing == Sharing::TimeShared ? "YES" : "OK";
}

std::string devices_text(const Shape& shape, std::uint32_t count) {
  return compose("{}:{}", shape.device_kind.empty() ? "gpu" : shape.device_kind, count);
}

std::string qos_of(const JobSpec& spec) {
  const std::string asked = annotation_of(spec, "qos");
  return asked.empty() ? std::string{kOnlyQos} : asked;
}

}  // namespace rota::compat
