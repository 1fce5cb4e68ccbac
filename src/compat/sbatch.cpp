#include "cli/job_text.h"
#include "cli/output.h"
#include "cli/promise_text.h"
#include "client/connection.h"
#include "client/job_defaults.h"
#include "client/submission.h"
#include "compat/slurm_commands.h"
#include "compat/slurm_words.h"

namespace rota::compat {
namespace {

constexpr int kBadUsage = 255;

struct SbatchMode {
  bool parsable = false;
  bool wait = false;
  bool quiet = false;
  bool test_only = false;
};

int sbatch_error(std::string_view text) { return report_as("sbatch", text); }

int report_unprepared(const Error& error, const client::Arguments& line) {
  if (error.kind == ErrorKind::WrongState) return sbatch_error("Batch script is empty!");
  if (error.kind == ErrorKind::NotFound && !line.operands.empty()) {
    return sbatch_error(compose("Unable to open file {}", line.operands.front()));
  }
  return sbatch_error(error.message);
}

// Rota's reason and cure, and then the line that programs written for Slurm look for.
int report_refusal(const Error& error, const JobSpec& spec) {
  sbatch_error(error.message);
  // The rest of the message describes the cluster and the cure, and may mention anything.
  const std::string cause = error.message.substr(0, error.message.find_first_of(";:"));
  const auto mentions = [&cause](std::string_view word) {
    return cause.find(word) != std::string::npos;
  };
  const auto failed = [](std::string_view why) {
    return sbatch_error(compose("Batch job submission failed: {}", why));
  };
  if (error.kind == ErrorKind::Unavailable)
    return failed("Unable to contact slurm controller (connect failure)");
  if (error.kind == ErrorKind::Denied) return failed("Access/permission denied");
  if (error.kind == ErrorKind::System) return failed("Unspecified error");
  if (mentions("no queue")) {
    sbatch_error(compose("invalid partition specified: {}", spec.queue));
    return failed("Invalid partition name specified");
  }
  if (mentions("depend")) return failed("Job dependency problem");
  if (mentions("no node '")) return failed("Invalid node name specified");
  if (mentions("feature")) return failed("Invalid feature specification");
  if (mentions("licence") || cause.starts_with("-L "))
    return failed("Invalid license specification");
  if (mentions("--gpus") || mentions("generic resource"))
    return sbatch_error("Invalid generic resource (gres) specification");
  if (cause.starts_with("-t "))
    return failed("Requested time limit is invalid (missing or exceeds some limit)");
  if (mentions("--mem")) sbatch_error("Memory specification can not be satisfied");
  return failed("Requested node configuration is not available");
}

// As in Slurm, the answer names the cluster if the request did.
std::string cluster_suffix(const client::Pick& pick, bool parsable) {
  if (!pick.among_several && client::cluster_wish().names.empty()) return {};
  return (parsable ? ";" : " on cluster ") + pick.cluster.name;
}

int print_quote(client::Connection& cluster, const client::Pick& pick) {
  const JobSpec& spec = pick.submission.spec;
  const Result<Quote> quote = cluster.quote(spec);
  if (!quote) return report_refusal(quote.error(), spec);
  const Time now = wall_clock();
  cli::report_notes(spec.warnings, quote->remarks, "sbatch");
  if (quote->expected) {
    cli::remark(compose("sbatch: Job 0 to start at {}{}",
                        cli::local_timestamp(*quote->expected, 'T'), cluster_suffix(pick, false)));
  }
  cli::remark("sbatch: " + cli::quote_sentence(*quote, now));
  return 0;
}

// Some workflow tools parse stderr together with stdout, so only a person gets remarks.
bool is_talkative(const SbatchMode& mode) { return !mode.quiet && cli::stderr_is_terminal(); }

int submit(client::Connection& cluster, client::Pick& pick, const SbatchMode& mode) {
  const bool talk = is_talkative(mode);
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

}  // namespace

int sbatch(const std::vector<std::string>& arguments) {
  client::JobRequest request;
  SbatchMode mode;
  const client::Command command{
      .name = "sbatch",
      .usage = "[OPTIONS] [SCRIPT [ARGUMENT...]]",
      .summary = "Submits a batch script to Rota. The output goes to slurm-ID.out.",
      .options = client::with_job_options(
          with_common_options(client::with_cluster_options(
              {{"parsable", 0, "", "print only the job's id", client::set_flag(mode.parsable)},
               {"wait", 'W', "", "wait for the job, and exit with its status",
                client::set_flag(mode.wait)},
               {"quiet", 'Q', "", "print only errors", client::set_flag(mode.quiet)},
               {"test-only", 0, "", "say when the job would start; submit nothing",
                client::set_flag(mode.test_only)},
               {"verbose", 'v', "", "", client::no_effect()}},
              client::ClusterUse::Slurm)),
          request),
      .operands = client::Operands::EndOptions};
  const auto line = read_slurm_line(command, arguments, kBadUsage);
  if (!line) return line.error();
  auto candidates = client::prepare_submission(command, *line, request, client::Submitter::Sbatch);
  if (!candidates) return report_unprepared(candidates.error(), *line);
  Result<client::Pick> pick = client::pick_cluster(std::move(*candidates));
  if (!pick) return report_refusal(pick.error(), request.spec);
  if (is_talkative(mode)) cli::report_notes({}, pick->remarks, "sbatch");
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return sbatch_error(cluster.error().message);
  return mode.test_only ? print_quote(*cluster, *pick) : submit(*cluster, *pick, mode);
}

}  // namespace rota::compat
