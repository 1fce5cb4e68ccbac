#include "cli/commands.h"
#include "cli/job_edit.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/promise_text.h"
#include "cli/selection.h"
#include "client/job_options.h"

namespace rota::cli {
namespace {

// Entries that hide the job options whose effect was settled at submission.
std::vector<client::Option> fixed_options() {
  const auto refuse = [](std::string_view) -> Result<void> {
    return fail("it is fixed at submission; cancel the job and submit it again");
  };
  const auto hold = [](std::string_view) -> Result<void> { return fail("use `rota hold`"); };
  return {{"export", 0, "LIST", "", refuse},
          {"login", 0, "", "", refuse},
          {"get-user-env", 0, "[=L]", "", refuse},
          {"propagate", 0, "[=LIMITS]", "", refuse},
          {"wrap", 0, "TEXT", "", refuse},
          {"stage-in", 0, "PATHS", "", refuse},
          {"stage-out", 0, "PATHS", "", refuse},
          {"no-shared-files", 0, "", "", refuse},
          {"hold", 'H', "", "", hold}};
}

Result<JobSpec> edited_spec(const JobSpec& current, const client::Arguments& line,
                            client::JobRequest& request) {
  request = begin_edit(current);
  if (auto applied = client::apply_settings(line.settings); !applied) return pass_on(applied);
  return finish_edit(request);
}

}  // namespace

int update(const std::vector<std::string>& arguments) {
  client::JobRequest request;
  bool json = false;
  std::vector<client::Option> own = fixed_options();
  bool force = false;
  own.push_back(json_option(json));
  own.push_back({"force", 0, "", "admins: pass over the site's limits and others' promises",
                 client::set_flag(force)});
  const client::Command command{
      .name = "rota update",
      .usage = "JOB OPTION...",
      .summary =
          "Changes a job's request, with the options of `rota submit`, and prints its new promise.",
      .options = client::with_job_options(std::move(own), request)};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const Result<JobRef> ref = required_job(command, line->operands);
  if (!ref) return report(ref.error(), kBadUsage);
  if (line->settings.size() == (json ? 1U : 0U) + (force ? 1U : 0U)) {
    return report(
        {compose("say what to change, as in `rota update {} -t 2h`", format_job_ref(*ref))},
        kBadUsage);
  }

  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  const Result<JobView> view = cluster->find(*ref);
  if (!view) return report(view.error());
  if (view->redacted) return report(belongs_to_another(*view, "change it"));
  const Result<std::vector<Job>> apart = tasks_apart(*cluster, view->job);
  if (!apart) return report(apart.error());
  const auto change = [&](const JobRef& target, const Job& job) {
    return edited_spec(*job.spec, *line, request).and_then([&](const JobSpec& spec) {
      return cluster->update(target, spec, force);
    });
  };
  const Result<wire::Accepted> accepted = change(*ref, view->job);
  if (!accepted) return report(accepted.error());
  int status = 0;
  for (const Job& task : *apart) {
    const Result<wire::Accepted> changed = change({task.id}, task);
    if (changed) continue;
    status = report(
        {compose("task {}: {}", job_label(task), changed.error().message), changed.error().kind});
  }
  report_notes({}, accepted->remarks);
  if (json) {
    print_line(accepted_json(*accepted));
  } else if (accepted->view.job.state == JobState::Pending) {
    print_line(promise_sentence(accepted->view, accepted->alternatives, wall_clock()));
  } else {
    print_line(status_sentence(accepted->view, wall_clock()));
  }
  return status;
}

}  // namespace rota::cli
