#include "compat/control/scontrol.h"

#include <algorithm>
#include <array>

#include "cli/output.h"
#include "client/job_defaults.h"
#include "compat/control/commands.h"
#include "compat/control/job_keys.h"
#include "compat/slurm_line.h"
#include "model/text.h"

namespace rota::compat::control {
namespace {

int update(const Manner& manner, Words words) {
  const Result<std::vector<Assignment>> assignments = read_assignments(words);
  if (!assignments) return report_mistake(assignments.error().message);
  const auto has = [&assignments](std::string_view name, std::size_t shortest) {
    return std::ranges::any_of(*assignments, [&](const Assignment& assignment) {
      return Keyword{name, shortest}.matches(assignment.key);
    });
  };
  if (has("JobId", 3) || has("JobName", 4)) return update_jobs(manner, *assignments);
  if (has("NodeName", 3)) return update_nodes(manner, *assignments);
  if (has("ReservationName", 3)) {
    return report_mistake("Rota does not update a reservation; delete it and create it again");
  }
  if (has("PartitionName", 3)) {
    return report_mistake(
        "Rota does not update a partition; edit its [queues] section, then `rota config reload`");
  }
  return report_mistake("No valid entity in update command; give JobId=, JobName= or NodeName=");
}

int print_version(const Manner& /*manner*/, Words /*words*/) {
  cli::print(version_text());
  return 0;
}

struct Verb {
  Keyword word;
  int (*run)(const Manner&, Words) = nullptr;
  bool takes_words = true;
};

constexpr std::string_view kReadLogs = "the daemons' logs have one level";
constexpr std::string_view kUseSystemd = "stop the service with systemctl, or use `rota down`";
constexpr std::string_view kNoSuspension =
    "use `rota preempt`, or `rota signal` with STOP and CONT";
constexpr std::string_view kOwnReboot =
    "use `rota node drain`, and reboot the host once it is idle";
constexpr std::string_view kUseCgroup = "use `sstat`, or ps in `rota shell JOB`";

constexpr auto kVerbs = std::to_array<Verb>({
    {{"show", 3}, show},
    {{"hold", 4}, hold},
    {{"uhold", 3}, hold_as_user},
    {{"holdu", 5}, hold_as_user},
    {{"release", 3}, release},
    {{"requeue", 3}, requeue},
    {{"requeuehold", 8}, requeue_and_hold},
    {{"update", 1}, update},
    {{"wait_job", 2}, wait_for_job},
    {{"create", 2}, create_reservation},
    {{"delete", 3}, delete_reservation},
    {{"ping", 3}, ping, false},
    {{"reconfigure", 3}, reconfigure, false},
    {{"version", 4}, print_version, false},
    {{"help", 2}},
    {{"abort", 5, kUseSystemd}},
    {{"callerid", 3, kUseCgroup}},
    {{"cancel_reboot", 3, "use `rota node resume`"}},
    {{"completing", 2, "use `squeue -t CG`"}},
    {{"errnumstr", 2, "its errors are told in words"}},
    {{"fsdampeningfactor", 3, "set fair_share and half_life in the configuration"}},
    {{"getent", 6, "use getent itself"}},
    {{"listpids", 1, kUseCgroup}},
    {{"notify", 1, "write to the job's owner with `rota message`"}},
    {{"pidinfo", 3, kUseCgroup}},
    {{"reboot", 3, kOwnReboot}},
    {{"resume", 3, kNoSuspension}},
    {{"schedloglevel", 3, kReadLogs}},
    {{"setdebug", 2, kReadLogs}},
    {{"setdebugflags", 9, kReadLogs}},
    {{"shutdown", 8, kUseSystemd}},
    {{"suspend", 2, kNoSuspension}},
    {{"takeover", 8, "a standby takes over by itself; see `rota failover`"}},
    {{"token", 3, "its commands know you by your login"}},
    {{"top", 3, "put your other jobs back with `scontrol update JobId=JOB Nice=100`"}},
    {{"write", 5, "`rota show JOB` names a job's script, and the configuration is a file already"}},
});

std::string summary() {
  return "Shows and changes Rota's jobs, nodes, queues and reservations. Commands and keys may be\n"
         "abbreviated, and written in any case." +
         keyword_paragraphs("Commands", keywords_of(kVerbs)) +
         keyword_paragraphs("show", entity_keywords()) +
         keyword_paragraphs("update JobId=JOB", job_keywords()) +
         keyword_paragraphs("update NodeName=HOSTS", node_keywords()) +
         keyword_paragraphs("update NodeName=HOSTS State=", node_state_keywords()) +
         keyword_paragraphs("create reservation", reservation_keywords());
}

std::vector<client::Option> options_for(Manner& manner) {
  using client::ignored_option;
  using client::refused_option;
  using client::set_flag;
  constexpr std::string_view kOwnJson = "use `rota show --json` or `rota nodes --json`";
  return with_common_options(client::with_cluster_options(
      {{"oneliner", 'o', "", "print each record on one line", set_flag(manner.one_line)},
       {"details", 'd', "", "add what a job has on each node", set_flag(manner.details)},
       {"quiet", 'Q', "", "tell of failures only by the exit status", set_flag(manner.quiet)},
       ignored_option("all", 'a'),
       ignored_option("federation", 0),
       ignored_option("future", 'F'),
       ignored_option("hide", 0),
       ignored_option("local", 0),
       ignored_option("sibling", 0),
       ignored_option("verbose", 'v'),
       refused_option("json", 0, "[=PARSER]", kOwnJson),
       refused_option("uid", 'u', "USER", "run the command as that user"),
       refused_option("yaml", 0, "[=PARSER]", kOwnJson)},
      client::ClusterUse::Slurm));
}

int run_verb(const client::Command& command, const Manner& manner, Words words) {
  if (words.empty()) {
    return report_mistake("Rota's scontrol has no prompt; give a command, as in `scontrol ping`");
  }
  const Verb* verb = find_row(kVerbs, words.front());
  if (verb == nullptr) {
    return report_mistake(compose("invalid keyword: {}{}", in_quotes(words.front()),
                                  nearest_keyword(words.front(), keywords_of(kVerbs))));
  }
  if (!verb->word.cure.empty()) return report_mistake(verb->word.refusal().value().message);
  if (verb->run == nullptr) {
    cli::print(client::help_text(command));
    return 0;
  }
  if (verb->takes_words != (words.size() > 1)) {
    return report_mistake(compose("too {} arguments for keyword:{}; see `scontrol --help`",
                                  verb->takes_words ? "few" : "many", verb->word.name));
  }
  return verb->run(manner, words.subspan(1));
}

}  // namespace
}  // namespace rota::compat::control

namespace rota::compat {

int scontrol(const std::vector<std::string>& arguments) {
  control::Manner manner;
  const std::string summary = control::summary();
  const client::Command command{.name = "scontrol",
                                .usage = "[OPTIONS] COMMAND [WORDS...]",
                                .summary = summary,
                                .options = control::options_for(manner),
                                .foreign = true};
  const auto line = read_slurm_line(command, arguments, 1);
  return line ? control::run_verb(command, manner, line->operands) : line.error();
}

}  // namespace rota::compat
