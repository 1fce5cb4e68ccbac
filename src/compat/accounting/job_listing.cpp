#include "compat/accounting/job_listing.h"

#include <algorithm>

#include "cli/live_steps.h"
#include "cli/output.h"
#include "compat/accounting/earlier_runs.h"

namespace rota::compat::accounting {
namespace {

bool has_live_steps(const JobView& view) {
  const Job& job = view.job;
  return !job.array && !view.redacted && !has_ended(job.state) && job.state != JobState::Pending;
}

std::uint32_t task_index(const Job& job) { return job.task ? job.task->index : 0; }

}  // namespace

Result<void> JobListing::add_cluster(client::Connection& cluster, Circumstances circumstances) {
  circumstances_ = std::move(circumstances);
  const auto first = static_cast<std::ptrdiff_t>(passages_.size());
  // Rows are laid out as their views arrive, but for the jobs that need other calls.
  std::vector<JobView> kept;
  Result<void> scanned = cluster.scan(selection_.query(), [&](JobView& view) {
    needs_more(view) ? kept.push_back(std::move(view)) : add_job(view);
  });
  if (!scanned) return scanned;
  Result<EarlierRuns> earlier = wishes_.earlier_runs ? earlier_runs(cluster, kept) : EarlierRuns{};
  if (!earlier) return pass_on(earlier);
  for (JobView& view : kept) {
    for (const JobView& run : (*earlier)[view.job.id]) {
      Entry entry = job_entry(circumstances_, run, job_label(run.job));
      entry.requeued = run.job.fate == JobState::Pending;
      add_run(entry, task_index(run.job));
    }
    add_live_steps(cluster, view);
    add_job(view);
  }
  std::stable_sort(
      passages_.begin() + first, passages_.end(),
      [](const Passage& one, const Passage& other) { return one.order < other.order; });
  return {};
}

void JobListing::print() const {
  report_.print_header();
  for (const Passage& passage : passages_) {
    cli::print(std::string_view{text_}.substr(passage.offset, passage.size));
  }
}

bool JobListing::needs_more(const JobView& view) const {
  return (wishes_.earlier_runs && view.job.attempt != Attempt{}) ||
         (!wishes_.without_steps && has_live_steps(view));
}

// A silent node costs seconds, so after one no more are asked.
void JobListing::add_live_steps(const client::Connection& cluster, JobView& view) {
  if (wishes_.without_steps || node_is_silent_ || !has_live_steps(view) ||
      !selection_.takes(job_entry(circumstances_, view, {}))) {
    return;
  }
  Result<cli::LiveSteps> live = cli::live_steps(cluster, view);
  if (live && !live->steps.empty()) view.job.steps = std::move(live->steps);
  if (live || live.error().kind == ErrorKind::Denied) return;
  node_is_silent_ = true;
  cli::remark(
      compose("sacct: warning: steps of running jobs may be missing: {}", live.error().message));
}

void JobListing::add_job(const JobView& view) {
  const Job& job = view.job;
  if (!job.array) return add_run(job_entry(circumstances_, view, job_label(job)), task_index(job));
  if (!job.array->dropped.empty()) add_tasks(view, job.array->dropped, JobState::Cancelled);
  if (!view.waiting_tasks.empty()) add_tasks(view, view.waiting_tasks, JobState::Pending);
}

// An array's record stands for the tasks that have none, and so have not run.
void JobListing::add_tasks(JobView view, const IndexSet& tasks, JobState state) {
  Job& array = view.job;
  array.state = state;
  array.start.reset();
  array.exit.reset();
  array.usage = {};
  const std::uint32_t most = array.spec->array ? array.spec->array->max_running : 0;
  const std::string throttle = most == 0 ? "" : compose("%{}", most);
  Entry entry = job_entry(circumstances_, view,
                          compose("{}_[{}{}]", number(array.id), tasks.text(), throttle));
  if (!wishes_.each_task) return add_run(entry, UINT32_MAX);
  tasks.for_each([&](std::uint32_t index) {
    entry.label = compose("{}_{}", number(array.id), index);
    add_run(entry, index);
  });
}

void JobListing::add_run(const Entry& job, std::uint32_t task) {
  if (!selection_.takes(job)) return;
  const std::size_t offset = text_.size();
  add_row(job);
  if (!wishes_.without_steps) {
    if (const std::optional<StepRecord> batch = batch_step(job)) add_row(step_entry(job, *batch));
    for (const StepRecord& step : job.job().steps) add_row(step_entry(job, step));
  }
  passages_.push_back({{job.job().payload_id(), task}, offset, text_.size() - offset});
}

void JobListing::add_row(Entry entry) {
  const auto step = entry.step != nullptr ? std::optional{entry.step->number} : std::nullopt;
  if (!selection_.shows(entry.job(), step)) return;
  selection_.truncate(entry);
  report_.append(entry, text_);
}

}  // namespace rota::compat::accounting
