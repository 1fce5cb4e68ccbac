// `scontrol update JobId=...`.
#include <map>
#include <memory>

#include "cli/output.h"
#include "cli/selection.h"
#include "compat/control/commands.h"
#include "compat/control/job_keys.h"
#include "model/text.h"

namespace rota::compat::control {
namespace {

JobRef own_ref(const Job& job) {
  return job.task ? cli::task_ref(job.task->array, job.task->index) : JobRef{job.id};
}

int update_job(const Manner& manner, client::Connection& cluster, const JobView& view,
               const JobChanges& changes) {
  const std::string label = job_label(view.job);
  if (view.redacted) return report_job(manner, label, cli::belongs_to_another(view, "change it"));
  if (!changes.assignments.empty()) {
    const Result<JobSpec> spec = changed_spec(view.job, changes.assignments);
    if (!spec) return report_mistake(spec.error().message);
    const Result<wire::Accepted> accepted = cluster.update(own_ref(view.job), *spec);
    if (!accepted) return report_job(manner, label, accepted.error());
    if (!manner.quiet) cli::report_notes({}, accepted->remarks, "scontrol");
  }
  return changes.hold ? hold(manner, {&label, 1}) : 0;
}

// An array's record stands for all of its waiting tasks. Each running one is changed by itself.
// So is one that differs from its array, since a change may be relative to its own value.
Result<std::vector<JobView>> jobs_to_update(client::Connection& cluster, const JobFilter& filter) {
  Result<std::vector<JobView>> views = cluster.list({.filter = filter});
  if (!views) return views;
  const bool names_tasks = !filter.refs.empty() && filter.refs.front().tasks;
  std::map<JobId, std::shared_ptr<const JobSpec>> arrays;
  std::vector<JobView> chosen;
  for (JobView& view : *views) {
    const Job& job = view.job;
    if (job.state == JobState::Completing || (job.array && names_tasks)) continue;
    if (job.array) arrays.emplace(job.id, job.spec);
    if (job.task && job.state == JobState::Pending) {
      const auto array = arrays.find(job.task->array);
      if (array != arrays.end() && *array->second == *job.spec) continue;
    }
    chosen.push_back(std::move(view));
  }
  return chosen;
}

int report_no_job(const Manner& manner, client::Connection& cluster, const JobFilter& filter) {
  if (filter.refs.empty()) {
    return report_failure(manner, compose("No jobs with name {}; `squeue` lists the jobs",
                                          in_quotes(filter.names.front())));
  }
  const JobRef& ref = filter.refs.front();
  const std::string label = format_job_ref(ref);
  const Result<JobView> view = cluster.find(cli::one_by_one({ref}).front());
  if (!view) return report_job(manner, label, view.error());
  if (view->job.state < JobState::Completing)
    return report_job(manner, label, {"it is not that user's; leave UserId out"});
  return report_failure(manner, compose("Job has already finished for job {}", label));
}

}  // namespace

int update_jobs(const Manner& manner, const std::vector<Assignment>& assignments) {
  const Result<JobChanges> changes = read_job_changes(assignments);
  if (!changes) return report_mistake(changes.error().message);
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report_call(manner, "slurm_update", cluster.error());
  std::vector<JobFilter> filters;
  for (const JobRef& ref : changes->filter.refs)
    filters.push_back({.refs = {ref}, .users = changes->filter.users});
  if (filters.empty()) filters.push_back(changes->filter);
  int status = 0;
  for (const JobFilter& filter : filters) {
    const Result<std::vector<JobView>> views = jobs_to_update(*cluster, filter);
    if (!views) return report_call(manner, "slurm_load_jobs", views.error());
    if (views->empty()) status = report_no_job(manner, *cluster, filter);
    for (const JobView& view : *views) status |= update_job(manner, *cluster, view, *changes);
  }
  return status;
}

}  // namespace rota::compat::control
