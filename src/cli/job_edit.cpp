#include "cli/job_edit.h"

#include "cli/output.h"

namespace rota::cli {

client::JobRequest begin_edit(const JobSpec& current) {
  client::JobRequest request{.spec = current, .earlier = &current};
  request.spec.warnings.clear();
  return request;
}

Result<JobSpec> finish_edit(const client::JobRequest& request, std::string_view program) {
  const JobSpec& current = *request.earlier;
  Result<JobSpec> spec = client::finish_spec(request);
  if (!spec) return spec;
  if (current.no_shared_files && spec->input != current.input) {
    return fail("--input: the file was copied at submission; cancel the job and submit it again");
  }
  report_notes(spec->warnings, {}, program);
  spec->warnings = current.warnings;
  return spec;
}

Result<std::vector<Job>> tasks_apart(client::Connection& cluster, const Job& array) {
  std::vector<Job> tasks;
  if (!array.array) return tasks;
  const Result<void> listed = cluster.scan({.filter = {.refs = {{array.id}}}}, [&](JobView& view) {
    const Job& job = view.job;
    if (job.task && job.state == JobState::Pending && *job.spec != *array.spec)
      tasks.push_back(std::move(view.job));
  });
  if (!listed) return pass_on(listed);
  return tasks;
}

}  // namespace rota::cli
