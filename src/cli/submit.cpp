#include "cli/cluster_text.h"
#include "cli/commands.h"
#include "cli/job_text.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/promise_text.h"
#include "cli/selection.h"
#include "client/job_defaults.h"
#include "client/submission.h"

namespace rota::cli {

int submit(const std::vector<std::string>& arguments) {
  client::JobRequest request;
  bool json = false;
  bool parsable = false;
  bool wait_for_end = false;
  bool quiet = false;
  const client::Command command{
      .name = "rota submit",
      .usage =
          "[OPTIONS] SCRIPT [ARGUMENT...]\n       rota submit [OPTIONS] -- COMMAND [ARGUMENT...]",
      .summary =
          "Queues a job and says by when it will start. The script may come on stdin, and may "
          "hold\n"
          "options on #ROTA, #SBATCH or #PBS lines. The output goes to rota-ID.out.",
      .options = client::with_job_options(
          client::with_cluster_options(
              {json_option(json),
               {"parsable", 0, "", "print only the job's id", client::set_flag(parsable)},
               {"wait", 'W', "", "wait for the job, and exit with its status",
                client::set_flag(wait_for_end)},
               client::added_in(2, {"no-wait", 0, "", "do not wait, whatever the script says",
                                    [&wait_for_end](std::string_view) -> Result<void> {
                                      wait_for_end = false;
                                      return {};
                                    }}),
               {"quiet", 'Q', "", "print no warnings or remarks", client::set_flag(quiet)}},
              client::ClusterUse::Earliest),
          request),
      .operands = client::Operands::EndOptions};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  Result<client::Pick> pick =
      client::prepare_submission(command, *line, request, client::Submitter::Rota)
          .and_then(client::pick_cluster);
  if (!pick) return report(pick.error());
  if (!quiet) report_notes({}, pick->remarks);
  pick->submission.advise = json || !parsable;

  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  Result<wire::Accepted> accepted = client::send_submission(*cluster, std::move(pick->submission));
  if (!accepted) return report(accepted.error());
  JobView& view = accepted->view;
  if (!quiet) report_notes(view.job.spec->warnings, accepted->remarks);
  if (parsable && !json) {
    print_line(job_label(view.job) + (pick->among_several ? ';' + pick->cluster.name : ""));
  } else if (!json) {
    print_line(promise_sentence(view, accepted->alternatives, wall_clock()) +
               whereabouts(*pick, view.job));
  }
  if (wait_for_end) {
    flush_output();
    Result<JobView> ended = cluster->await({.job = {view.job.id}});
    if (!ended)
      return report(
          {compose("job {} was submitted, but {}", job_label(view.job), ended.error().message)});
    view = std::move(*ended);
    if (!quiet && view.job.state != JobState::Completed)
      remark(status_sentence(view, wall_clock()));
  }
  if (json) print_line(with_cluster(accepted_json(*accepted), pick->cluster));
  return wait_for_end ? wait_status(view.job) : 0;
}

}  // namespace rota::cli
