#include <algorithm>
#include <cstdlib>

#include "cli/job_text.h"
#include "cli/output.h"
#include "cli/promise_text.h"
#include "client/connection.h"
#include "client/job_defaults.h"
#include "client/queue_choice.h"
#include "client/submission.h"
#include "compat/batch/sbatch_errors.h"
#include "compat/batch/sbatch_habits.h"
#include "compat/slurm_commands.h"
#include "compat/slurm_line.h"
#include "compat/slurm_words.h"
#include "model/host_list.h"

namespace rota::compat {
namespace {

struct SbatchMode {
  bool parsable = false;
  bool wait = false;
  bool quiet = false;
  bool verbose = false;
  bool test_only = false;

  // Some workflow tools parse stderr together with stdout, so only a person gets remarks.
  bool is_talkative() const { return verbose || (!quiet && cli::stderr_is_terminal()); }
};

// As in Slurm, the answer names the cluster if the request did.
std::string cluster_suffix(const client::Pick& pick, bool parsable) {
  if (!pick.among_several && client::cluster_wish().names.empty()) return {};
  return (parsable ? ";" : " on cluster ") + pick.cluster.name;
}

// Nodes get their names as a job starts, so the line has only those that the job asks for.
std::string estimate_line(const JobSpec& spec, Time start, std::string_view queue) {
  const Shape& shape = spec.shape;
  const std::uint64_t nodes =
      std::max<std::uint64_t>(shape.min_nodes.value_or(1), shape.named_nodes.size());
  const std::uint64_t tasks = shape.tasks ? *shape.tasks : nodes * shape.tasks_per_node.value_or(1);
  return compose("sbatch: Job 0 to start at {} using {} processors on nodes {} in partition {}",
                 slurm_time(start), tasks * shape.cpus_per_task.value_or(1),
                 shape.named_nodes.empty() ? "(null)" : format_host_list(shape.named_nodes), queue);
}

int print_quote(client::Connection& cluster, client::Pick& pick) {
  JobSpec& spec = pick.submission.spec;
  const Result<Quote> quote =
      client::settle_on_cluster(cluster, spec).and_then([&] { return cluster.quote(spec); });
  if (!quote) return report_refusal(quote.error(), spec);
  const Result<ClusterView> outline = cluster.call<ClusterView>(wire::ClusterRequest{});
  if (!outline) return report_refusal(outline.error(), spec);
  cli::report_notes(spec.warnings, quote->remarks, "sbatch");
  if (quote->expected) {
    const std::string& queue = spec.queue.empty() ? outline->default_queue : spec.queue;
    cli::remark(estimate_line(spec, *quote->expected, queue) + cluster_suffix(pick, false));
  }
  cli::remark("sbatch: " + cli::quote_sentence(*quote, wall_clock()));
  return 0;
}

int submit_batch(client::Connection& cluster, client::Pick& pick, const SbatchMode& mode) {
  const bool talk = mode.is_talkative();
  wire::SubmitRequest& submission = pick.submission;
  submission.advise = talk;
  const JobSpec spec = submission.spec;
  const Result<wire::Accepted> accepted = client::send_submission(cluster, std::move(submission));
  if (!accepted) return report_refusal(accepted.error(), spec);
  const Job& job = accepted->view.job;
  if (mode.parsable || !mode.quiet) {
    cli::print_line(compose("{}{}{}", mode.parsable ? "" : "Submitted batch job ", number(job.id),
                            cluster_suffix(pick, mode.parsable)));
  }
  if (talk) {
    cli::report_notes(spec.warnings, accepted->remarks, "sbatch");
    cli::remark(cli::promise_sentence(accepted->view, accepted->alternatives, wall_clock()));
  }
  if (!mode.wait) return 0;
  cli::flush_output();
  const Result<JobView> ended = cluster.await({.job = {job.id}});
  if (!ended) return sbatch_error(ended.error().message);
  const bool killed = ended->job.exit && ended->job.exit->signal != 0;
  return killed ? 1 : cli::wait_status(ended->job);
}

client::Command sbatch_command(SbatchMode& mode, client::JobRequest& request) {
  using client::set_flag;
  std::vector<client::Option> own = {
      {"parsable", 0, "", "print only the job's id", set_flag(mode.parsable)},
      {"wait", 'W', "", "wait for the job, and exit with its status", set_flag(mode.wait)},
      {"quiet", 'Q', "", "print only errors", set_flag(mode.quiet)},
      {"test-only", 0, "", "say when the job would start; submit nothing",
       set_flag(mode.test_only)},
      {"verbose", 'v', "", "", set_flag(mode.verbose)}};
  own = client::with_cluster_options(std::move(own), client::ClusterUse::Slurm);
  return {.name = "sbatch",
          .usage = "[OPTIONS] [SCRIPT [ARGUMENT...]]",
          .summary = "Submits a batch script to Rota. The output goes to slurm-ID.out.",
          .options = client::with_job_options(with_common_options(std::move(own)), request),
          .operands = client::Operands::EndOptions,
          .foreign = true};
}

}  // namespace

int sbatch(const std::vector<std::string>& arguments) {
  client::JobRequest request;
  SbatchMode mode;
  client::Command command = sbatch_command(mode, request);
  int option_status = 0;
  note_failure_status(command.options, option_status);
  auto line = read_slurm_line(command, arguments, kSbatchBadUsage);
  if (!line) return option_status != 0 ? option_status : line.error();
  if (mode.quiet && mode.verbose) return sbatch_error("-Q contradicts -v; keep one of the two");
  if (!line->operands.empty() && line->operands.front() == ":") {
    return sbatch_error(
        "Rota does not support heterogeneous jobs (:); submit one job that has "
        "the resources of all parts");
  }
  // The script is read before the other variables.
  if (const char* set = std::getenv("SBATCH_IGNORE_PBS");
      set != nullptr && client::switches_on(set))
    line->settings.push_back({client::find_option(command, "ignore-pbs"), ""});

  auto candidates = client::prepare_submission(command, *line, request, client::Submitter::Sbatch);
  if (!candidates) return report_unprepared(candidates.error(), *line, option_status);
  for (client::Candidate& candidate : *candidates) {
    const Result<void> followed = follow_sbatch_habits(request, candidate.submission);
    if (!followed) return sbatch_error(followed.error().message);
  }
  Result<client::Pick> pick = client::pick_cluster(std::move(*candidates));
  if (!pick) return report_refusal(pick.error(), request.spec);
  if (mode.is_talkative()) cli::report_notes({}, pick->remarks, "sbatch");
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return sbatch_error(cluster.error().message);
  return mode.test_only ? print_quote(*cluster, *pick) : submit_batch(*cluster, *pick, mode);
}

}  // namespace rota::compat
