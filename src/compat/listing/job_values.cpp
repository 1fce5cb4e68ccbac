#include "compat/listing/job_values.h"

#include <algorithm>

#include "cli/selection.h"
#include "client/paths.h"
#include "compat/job_facts.h"
#include "compat/slurm_words.h"
#include "model/host_list.h"
#include "model/limits.h"
#include "model/text.h"

namespace rota::compat::listing::job_fields {
namespace {

bool waits(Row row) { return cli::row_state(*row.view) == JobState::Pending; }

// Null for a row that is one job or one task.
const IndexSet* folded_tasks(Row row) {
  if (row.tasks != nullptr) return row.tasks;
  if (row.task || !job(row).array) return nullptr;
  return row.view->waiting_tasks.empty() ? &job(row).array->dropped : &row.view->waiting_tasks;
}

}  // namespace

std::string label(Row row) {
  const std::uint64_t id = number(job(row).payload_id());
  if (folded_tasks(row) != nullptr) return compose("{}_[{}]", id, task_index(row));
  return first_task(row) < 0 ? std::to_string(id) : compose("{}_{}", id, first_task(row));
}

std::string task_index(Row row) {
  const IndexSet* tasks = folded_tasks(row);
  if (tasks == nullptr) return first_task(row) < 0 ? "" : std::to_string(first_task(row));
  const bool is_throttled = tasks == &row.view->waiting_tasks && spec(row).array;
  return slurm_task_list(*tasks, is_throttled ? spec(row).array->max_running : 0);
}

std::int64_t first_task(Row row) {
  if (const IndexSet* tasks = folded_tasks(row)) return tasks->empty() ? 0 : tasks->front();
  if (row.task) return *row.task;
  return job(row).task ? std::int64_t{job(row).task->index} : -1;
}

std::int64_t label_rank(Row row) {
  return static_cast<std::int64_t>(number(job(row).payload_id()) << 31U) + first_task(row) + 1;
}

std::string nodes(Row row) { return waits(row) ? "" : format_host_list(row.view->node_names); }

std::string nodes_or_reason(Row row) {
  const JobState state = cli::row_state(*row.view);
  const bool has_reason = state == JobState::Pending || state == JobState::Failed ||
                          state == JobState::Timeout || state == JobState::OutOfMemory;
  return has_reason ? compose("({})", slurm_reason(*row.view)) : nodes(row);
}

std::string batch_host(Row row) {
  return waits(row) || row.view->node_names.empty() ? "" : row.view->node_names.front();
}

std::string stream(Row row, cli::Stream which) {
  const JobSpec& asked = spec(row);
  if (asked.interactive) return {};
  const std::string& output =
      which == cli::Stream::Error && !asked.error.empty() ? asked.error : asked.output;
  const std::string& pattern = which == cli::Stream::Input ? asked.input : output;
  if (pattern.empty()) return "/dev/null";
  const bool is_default = pattern == "slurm-%j.out" || pattern == "slurm-%A_%a.out";
  if (!is_default && !row.context->expand_patterns) {
    return printable(client::absolute_path(asked.directory, pattern));
  }
  if (!job(row).array) return printable(cli::stream_path(*row.view, which));
  JobView task{.job = job(row)};
  task.job.array.reset();
  task.job.task = ArrayTask{task.job.id, static_cast<std::uint32_t>(first_task(row))};
  return printable(cli::stream_path(task, which));
}

// An array's view tells of its next task, and not of one that has no place in the plan yet.
std::optional<Time> start(Row row) {
  return row.task && waits(row) ? std::nullopt : start_time(*row.view);
}

std::optional<Time> end(Row row) {
  return row.task && waits(row) ? std::nullopt : end_time(*row.view);
}

Duration limit(Row row) { return spec(row).limit.value_or(Duration{}); }

Duration used(Row row) {
  if (waits(row)) return {};
  return std::chrono::floor<std::chrono::seconds>(cli::elapsed(job(row), row.context->now));
}

Duration left(Row row) {
  return limit(row) >= kMaxDuration ? limit(row) : std::max(Duration{}, limit(row) - used(row));
}

std::int64_t seconds_pending(Row row) {
  const Time until = waits(row) ? row.context->now : start(row).value_or(row.context->now);
  return std::max<std::int64_t>(0, (until - job(row).submitted) / std::chrono::seconds{1});
}

Mebibytes least_memory(Row row) {
  return shape(row).memory_per_node.value_or(
      shape(row).memory_per_cpu.value_or(job(row).default_memory_per_cpu));
}

std::string devices(Row row, std::uint32_t count) {
  return count == 0 ? "" : "gres:" + printable(devices_text(shape(row), count));
}

}  // namespace rota::compat::listing::job_fields
