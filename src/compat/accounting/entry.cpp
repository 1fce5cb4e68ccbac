#include "compat/accounting/entry.h"

#include <algorithm>

#include "compat/step_refs.h"
#include "model/text.h"

namespace rota::compat::accounting {
namespace {

// Slurm's mark for a kill by the memory limit, where a signal's number would stand.
constexpr ExitStatus kOutOfMemoryExit{.signal = 125};

// Tools take any final state for the end, so it waits for the output files and for the last node's
// word. Only an order to cancel cannot be overruled.
JobState settled_state(const Job& job) {
  if (job.state != JobState::Completing) return job.state;
  return job.fate_ordered && job.fate == JobState::Cancelled ? job.fate : JobState::Running;
}

bool was_stopped(JobState state) {
  return state == JobState::Cancelled || state == JobState::Timeout || state == JobState::NodeFail;
}

JobState state_of_step(const Entry& job, const StepRecord& step) {
  if (!step.end && !has_ended(job.state)) return JobState::Running;
  const ExitStatus exit = step.exit.value_or(ExitStatus{.code = 1});
  const bool killed = step.cancelled || !step.end || exit.signal != 0;
  if (job.state == JobState::OutOfMemory && (killed || step.number == kBatchStep)) return job.state;
  if (killed) return JobState::Cancelled;
  return exit.code == 0 ? JobState::Completed : JobState::Failed;
}

Measures measures_of(const StepRecord& step) {
  Measures measures;
  if (step.tasks == 1) {
    measures.add_task(step.usage, step.nodes, 0);
    return measures;
  }
  const bool on_one_node = step.nodes.find_first_of("[,") == std::string::npos;
  measures.tasks = step.tasks;
  measures.cpu = step.usage.user_cpu + step.usage.system_cpu;
  measures.most_memory = Extreme{step.usage.peak_memory_kib, on_one_node ? step.nodes : ""};
  return measures;
}

}  // namespace

void Measures::add_task(const Usage& usage, const std::string& node, std::uint32_t rank) {
  const auto note = [&](std::uint64_t value, auto& least, auto& most) {
    if (!least || value < least->value) least = Extreme{value, node, rank};
    if (!most || value > most->value) most = Extreme{value, node, rank};
  };
  const Duration used = usage.user_cpu + usage.system_cpu;
  note(usage.peak_memory_kib, least_memory, most_memory);
  note(static_cast<std::uint64_t>(used.count()), least_cpu, most_cpu);
  ++tasks;
  cpu += used;
  memory = memory.value_or(0) + usage.peak_memory_kib;
}

Duration Entry::elapsed() const {
  using std::chrono::floor;
  using std::chrono::seconds;
  if (!start) return {};
  return std::max(seconds{},
                  floor<seconds>(end.value_or(circumstances->now)) - floor<seconds>(*start));
}

Entry job_entry(const Circumstances& circumstances, const JobView& view, std::string label) {
  const Job& job = view.job;
  Entry entry{&circumstances, &view, std::move(label), nullptr, settled_state(job)};
  if (entry.state != JobState::Pending) entry.start = job.start;
  if (has_ended(entry.state)) {
    entry.end = job.end.value_or(job.changes.empty() ? job.submitted : job.changes.back().at);
  }
  return entry;
}

std::optional<StepRecord> batch_step(const Entry& job) {
  const JobView& view = *job.view;
  if (!job.start || view.job.nodes.empty() || view.redacted || job.spec().interactive) return {};
  StepRecord batch{.number = kBatchStep,
                   .name = "batch",
                   .start = *job.start,
                   .end = job.end,
                   .nodes = view.node_names.front(),
                   .tasks = 1,
                   .cpus = static_cast<std::uint32_t>(view.job.nodes.front().resources.cpus),
                   .exit = view.job.exit,
                   .cancelled = was_stopped(job.state),
                   .usage = view.job.usage};
  // The job's usage covers its steps'.
  for (const StepRecord& step : view.job.steps) {
    batch.usage.user_cpu -= std::min(batch.usage.user_cpu, step.usage.user_cpu);
    batch.usage.system_cpu -= std::min(batch.usage.system_cpu, step.usage.system_cpu);
  }
  return batch;
}

Entry step_entry(const Entry& job, const StepRecord& step) {
  Entry entry{job.circumstances, job.view, job.label, &step, state_of_step(job, step)};
  entry.start = step.start;
  entry.end = step.end ? step.end : job.end;
  if (step.end && step.usage.peak_memory_kib > 0) entry.measures = measures_of(step);
  return entry;
}

std::string state_text(const Entry& entry) {
  if (entry.requeued) return "REQUEUED";
  const std::optional<UserId> canceller = entry.job().cancelled_by;
  if (entry.state == JobState::Cancelled && entry.step == nullptr && canceller) {
    return compose("CANCELLED by {}", number(*canceller));
  }
  return upper_case(state_name(entry.state));
}

ExitStatus exit_of(const Entry& entry) {
  if (entry.state == JobState::OutOfMemory) return kOutOfMemoryExit;
  if (!has_ended(entry.state) || (entry.step == nullptr && was_stopped(entry.state))) return {};
  const std::optional<ExitStatus>& exit =
      entry.step != nullptr ? entry.step->exit : entry.job().exit;
  return exit.value_or(ExitStatus{.code = entry.state == JobState::Failed ? 1 : 0});
}

std::string_view wait_reason(const JobView& view) {
  return view.job.state == JobState::Pending ? slurm_reason(view) : "None";
}

}  // namespace rota::compat::accounting
