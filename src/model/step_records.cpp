#include "model/step_records.h"

#include <algorithm>

namespace rota {

void add_step_usage(StepRecord& step, const Usage& usage) {
  step.usage.user_cpu += usage.user_cpu;
  step.usage.system_cpu += usage.system_cpu;
  step.usage.peak_memory_kib = std::max(step.usage.peak_memory_kib, usage.peak_memory_kib);
}

void add_step_exit(StepRecord& step, ExitStatus exit) {
  if (!step.exit || exit.shell_status() > step.exit->shell_status()) step.exit = exit;
}

void merge_step(std::vector<StepRecord>& steps, const StepRecord& part) {
  auto step = std::ranges::lower_bound(steps, part.number, {}, &StepRecord::number);
  if (step == steps.end() || step->number != part.number) {
    step = steps.insert(step, {.number = part.number, .start = part.start, .end = part.end});
  }
  if (part.tasks > 0) {
    step->name = part.name.substr(0, kMaxStepNameBytes);
    step->nodes = part.nodes.size() <= kMaxStepNodesBytes ? part.nodes : "";
    step->tasks = part.tasks;
    step->cpus = part.cpus;
  }
  step->start = std::min(step->start, part.start);
  step->end = step->end && part.end ? std::max(step->end, part.end) : std::nullopt;
  if (part.exit) add_step_exit(*step, *part.exit);
  step->cancelled = step->cancelled || part.cancelled;
  add_step_usage(*step, part.usage);
}

}  // namespace rota
