#include <cstdlib>

#include "cli/job_text.h"
#include "cli/output.h"
#include "cli/promise_text.h"
#include "client/directives.h"
#include "client/job_defaults.h"
#include "client/paths.h"
#include "client/pbs_values.h"
#include "client/script.h"
#include "client/submission.h"
#include "client/typing_slips.h"
#include "compat/pbs/chunk_folding.h"
#include "compat/pbs/job_ids.h"
#include "compat/pbs/pbs_commands.h"
#include "compat/pbs/pbs_refusal.h"
#include "compat/pbs/qsub_interactive.h"
#include "model/text.h"

namespace rota::compat {
namespace {

// With -I no script is read from the terminal, and with -x the operands are a command line.
Result<client::Work> find_qsub_work(const client::Arguments& line,
                                    const client::PbsRequest& typed) {
  if (!typed.has("-I") &&
      !client::parse_pbs_switch(typed.value_of("-W interactive")).value_or(false)) {
    Result<client::Work> work = client::find_work(line, client::Submitter::Qsub);
    if (work && line.separated) work->name = "STDIN";
    return work;
  }
  client::Work none{.name = "STDIN", .command = "(interactive)"};
  if (line.operands.empty() || line.separated) return none;
  Result<client::Work> work = client::find_work(line, client::Submitter::Qsub);
  if (!work && typed.has("-x")) return none;
  return work;
}

std::vector<std::string> interactive_command(const client::Arguments& line,
                                             const client::PbsRequest& asked,
                                             const client::Work& work,
                                             const client::PbsExtras& extras) {
  if (line.separated) return line.operands;
  if (asked.has("-x") && !line.operands.empty()) {
    // The job starts in another folder, so a script needs its whole path.
    std::vector<std::string> words = line.operands;
    if (!work.path.empty()) {
      words.front() = client::absolute_path(client::current_directory().value_or("/"), work.path);
      words.insert(words.end(), extras.arguments.begin(), extras.arguments.end());
    }
    const bool one_line = work.path.empty() && words.size() == 1;
    return {extras.shell.empty() ? "/bin/sh" : extras.shell, "-c",
            one_line ? words.front() : client::shell_line(words)};
  }
  if (extras.shell.empty()) return {};
  return {extras.shell};
}

int await_blocking_job(client::Connection& cluster, JobId job) {
  constexpr int kDeletedUnrun = 3;
  cli::flush_output();
  const Result<JobView> ended = cluster.await({.job = {job}});
  if (!ended) return report_pbs("qsub", ended.error().message);
  if (ended->job.state == JobState::Cancelled && !ended->job.exit) {
    return report_pbs("qsub", "the job was deleted before it ran", kDeletedUnrun);
  }
  return cli::wait_status(ended->job);
}

int submit_batch_job(PbsServer& server, wire::SubmitRequest submission, bool silent, bool block) {
  // Some workflow tools parse stderr together with stdout, so only a person gets remarks.
  const bool talk = !silent && cli::stderr_is_terminal();
  submission.advise = talk;
  Result<wire::Accepted> accepted =
      client::send_submission(server.connection, std::move(submission));
  if (!accepted) return report_pbs_refusal("qsub", accepted.error(), server.cluster.pbs);
  const Job& job = accepted->view.job;
  if (!silent) cli::print_line(pbs_id(job, server.cluster.name));
  if (talk) {
    for (std::string& remark : accepted->remarks) remark = in_pbs_terms(std::move(remark));
    cli::report_notes(job.spec->warnings, accepted->remarks, "qsub");
    cli::remark(
        in_pbs_terms(cli::promise_sentence(accepted->view, accepted->alternatives, wall_clock())));
  }
  return block ? await_blocking_job(server.connection, job.id) : 0;
}

class Qsub {
 public:
  int run(const std::vector<std::string>& arguments) {
    if (const Result<void> spaced = client::check_pbs_spacing(arguments); !spaced)
      return report_pbs("qsub", spaced.error().message, kPbsBadUsage);
    const auto line = read_pbs_line(command_, arguments);
    if (!line) return line.error();
    const Result<client::Work> work = find_qsub_work(*line, pbs_.request);
    if (!work) return report_pbs("qsub", work.error().message);
    if (const Result<void> read = read_script_first(*line, *work); !read)
      return report_pbs("qsub", read.error().message, kPbsBadUsage);

    const client::PbsRequest& asked = pbs_.request;
    tl::expected<PbsServer, int> server =
        open_pbs_server("qsub", {std::string{asked.value_of("-q")}});
    if (!server) return server.error();
    const Result<client::PbsExtras> extras = client::translate_pbs(
        asked, {table_, request_, server->cluster, client::PbsUse::Submit, work->name});
    if (!extras) return report_pbs("qsub", extras.error().message, kPbsBadUsage);
    if (const Result<void> suits = settle_kind(extras->interactive); !suits)
      return report_pbs("qsub", suits.error().message, kPbsBadUsage);
    Result<wire::SubmitRequest> submission = client::complete_submission(*work, request_, *extras);
    if (!submission) return report_pbs("qsub", submission.error().message);
    if (extras->loose_chunks) fold_chunks_to_fit(server->connection, submission->spec);
    if (!extras->interactive)
      return submit_batch_job(*server, std::move(*submission), asked.has("-z"), extras->block);
    submission->payload.script.clear();
    submission->payload.arguments = interactive_command(*line, asked, *work, *extras);
    return run_interactive_job(*server, std::move(*submission),
                               {.x11 = asked.has("-X"), .silent = asked.has("-z")});
  }

 private:
  // The command line has said how to read the script, and is then read again on top of it.
  Result<void> read_script_first(const client::Arguments& line, const client::Work& work) {
    if (const char* prefix = std::getenv("PBS_DPREFIX")) pbs_.prefix = prefix;
    if (pbs_.request.has("-C")) pbs_.prefix = pbs_.request.value_of("-C");
    if (!work.warning.empty()) request_.spec.warnings.push_back(work.warning);
    if (work.path.empty()) return {};
    pbs_.request = {};
    return client::apply_directives(work.script, client::script_name(work.path), table_, request_,
                                    pbs_)
        .and_then([&line] { return client::apply_settings(line.settings); });
  }

  Result<void> settle_kind(bool interactive) {
    JobSpec& spec = request_.spec;
    if (!interactive) {
      const bool stray = pbs_.request.has("-x") || pbs_.request.has("-X");
      return stray ? fail("-x and -X are for interactive jobs; add -I") : Result<void>{};
    }
    if (spec.array)
      return fail("an interactive job cannot be an array; leave out -I, or -t and -J");
    spec.interactive = true;
    spec.requeue = false;
    return {};
  }

  client::PbsDirectives pbs_{.rule = client::PbsRule::Alone};
  client::Command command_{
      .name = "qsub",
      .usage = "[OPTIONS] [SCRIPT]\n       qsub [OPTIONS] -- COMMAND [ARGUMENT...]",
      .summary =
          "Submits a job to Rota and prints its id. The script may come on stdin, and may hold\n"
          "options on #PBS lines. The job starts in your home folder, and its output goes to\n"
          "NAME.oID and NAME.eID here.",
      .options = client::pbs_options(pbs_.request)};
  client::JobRequest request_;
  // What PBS's options are translated into, and what #ROTA lines hold.
  client::Command table_{
      .name = "rota submit",
      .options = client::with_job_options(
          client::with_cluster_options({}, client::ClusterUse::Slurm), request_)};
};

}  // namespace

int qsub(const std::vector<std::string>& arguments) { return Qsub{}.run(arguments); }

}  // namespace rota::compat
