// `rota power`: switches machines, or the whole cluster, on and off.
#include "provision/power/power.h"

#include <algorithm>
#include <array>

#include "cli/admin_commands.h"
#include "cli/confirm.h"
#include "cli/output.h"
#include "cli/power/outcomes.h"
#include "cli/selection.h"
#include "cli/verbs.h"
#include "model/host_list.h"
#include "model/text.h"
#include "model/time_text.h"
#include "provision/power/sensors.h"
#include "provision/power/sequence.h"
#include "provision/power/whole_cluster.h"

namespace rota::cli::admin {
namespace {

using provision::PowerAction;

struct PowerVerb {
  std::string_view word;
  std::string_view brief;
  std::string_view summary;
  std::optional<PowerAction> action;
  std::string_view harm;  // Completes "This will ...". Empty if it does none.
  std::string_view done;  // Comes before the names in the report.

  bool is_sequence() const { return word == "start" || word == "stop"; }
};

constexpr auto kPowerVerbs = std::to_array<PowerVerb>({
    {"status", "say which machines are on",
     "Asks the BMCs whether the machines are on; all by default."},
    {"on", "switch machines on",
     "Switches on the machines that are off. Each boots from the network, and may join once.",
     PowerAction::On, "", "Switched on"},
    {"off", "cut their power, or shut them down",
     "Cuts the machines' power. Their jobs are requeued, or fail, at once.", PowerAction::Off,
     "switch off", "Switched off"},
    {"cycle", "switch them off and on again",
     "Cuts the machines' power, and switches them on again.", PowerAction::Cycle,
     "switch off and on", "Cycled"},
    {"reset", "press their reset button",
     "Resets the machines with their power on. One that is off is switched on.", PowerAction::Reset,
     "reset", "Reset"},
    {"start", "start the whole cluster, stage by stage",
     "Switches on the stages of [power] in order, a few machines at a time. Each stage waits for\n"
     "the one before. Then lifts the drains of `rota power stop`.",
     std::nullopt, "", "Switched on"},
    {"stop", "drain and stop the whole cluster",
     "Drains every node, waits for the running jobs, and shuts the stages down, last first.\n"
     "Heads stay on.",
     std::nullopt, "stop", "Switched off"},
});

struct PowerChoices {
  bool json = false;
  bool yes = false;
  bool graceful = false;
  bool force = false;
  std::optional<Duration> wait;
};

Result<Duration> parse_job_wait(std::string_view text) {
  return text == "0" ? Duration{} : parse_duration(text, BareNumber::Refused);
}

std::vector<client::Option> power_options(const PowerVerb& verb, PowerChoices& choices) {
  using client::set_flag;
  std::vector<client::Option> options = {json_option(choices.json), yes_option(choices.yes)};
  if (verb.harm.empty()) options.back().help = "";  // A script may give it to every action.
  if (verb.word == "off") {
    options.push_back({"graceful", 'g', "", "ask the system to shut down, and wait for it",
                       set_flag(choices.graceful)});
  } else if (verb.word == "start") {
    options.push_back({"force", 'f', "", "go on when a stage fails", set_flag(choices.force)});
  } else if (verb.word == "stop") {
    options.push_back({"force", 'f', "", "cut the power of what stays on, and go on past failures",
                       set_flag(choices.force)});
    options.push_back({"wait", 0, "TIME",
                       "wait only so long for jobs: 0, 30m; by default, all of it",
                       client::set_parsed(choices.wait, parse_job_wait)});
  }
  return options;
}

// Once it is off, this command or the controller is gone, and nothing would switch it on.
Result<void> refuse_cycle_of_heads(client::Connection& cluster,
                                   const std::vector<Machine>& machines) {
  const Result<std::vector<Machine>> others = provision::without_heads(cluster, machines);
  if (!others) return pass_on(others);
  if (others->size() == machines.size()) return {};
  std::vector<std::string> heads = provision::names_of(machines);
  for (const Machine& other : *others) std::erase(heads, other.name);
  return fail(
      "{} would stay off, being a head or this host; leave it out, or use `rota power reset`",
      format_host_list(heads));
}

int switch_machines(const PowerVerb& verb, const PowerChoices& choices, client::Connection& cluster,
                    const provision::Site& site, const std::vector<std::string>& words) {
  const Result<std::vector<Machine>> machines =
      words.empty() ? provision::with_bmcs(site.machines) : site.select(words);
  if (!machines) return report(machines.error());
  if (machines->empty() && !words.empty()) return report(empty_host_list(), kBadUsage);
  if (!verb.action) {
    return print_power_states(provision::power_status(*machines, site.settings), choices.json);
  }
  if (verb.action == PowerAction::Cycle) {
    if (const auto safe = refuse_cycle_of_heads(cluster, *machines); !safe) {
      return report(safe.error());
    }
  }
  const std::vector<std::string> names = provision::names_of(*machines);
  if (!verb.harm.empty()) {
    const auto agreed =
        confirm(cluster, choices.graceful ? "shut down" : verb.harm, names, choices.yes);
    if (!agreed) return report(agreed.error());
  }
  const Result<void> noted = cluster.note_in_admin_log(compose(
      "power {} {}{}", verb.word, format_host_list(names), choices.graceful ? " --graceful" : ""));
  if (!noted) return report(noted.error());
  const PowerAction action = choices.graceful ? PowerAction::Shutdown : *verb.action;
  return print_power_changes(provision::set_power(cluster, *machines, site.settings, action),
                             verb.done, choices.json);
}

Result<void> confirm_cluster_stop(const provision::SequenceRun& run, const PowerChoices& choices) {
  std::vector<std::string> names;
  for (const provision::SequenceStage& stage : run.stages) {
    for (const Machine& machine : stage.machines) names.push_back(machine.name);
  }
  const auto jobs = provision::all_node_names(run.cluster).and_then([&](const auto& nodes) {
    return jobs_on(run.cluster, nodes);
  });
  if (!jobs) return pass_on(jobs);
  return confirm(
      compose("This will drain every node, wait {} the running jobs, and shut down {}.",
              choices.wait ? compose("at most {} for", format_duration(*choices.wait)) : "for",
              names.empty() ? "the stages" : format_host_list(names)),
      *jobs, choices.yes);
}

int switch_cluster(const PowerVerb& verb, const PowerChoices& choices, client::Connection& cluster,
                   const provision::Site& site) {
  Result<std::vector<provision::SequenceStage>> stages = provision::plan_sequence(cluster, site);
  if (!stages) return report(stages.error());
  for (const provision::SequenceStage& step : *stages) {
    if (step.unknown.empty()) continue;
    remark(compose("rota: the stage {} names {}, which `rota node list` lacks; check its spelling",
                   step.stage.name, format_host_list(step.unknown)));
  }
  provision::SequenceRun run{cluster, site.settings, std::move(*stages), choices.force, remark};
  const bool stopping = verb.word == "stop";
  const Result<void> agreed =
      (stopping ? confirm_cluster_stop(run, choices) : Result<void>{}).and_then([&] {
        return cluster.note_in_admin_log(compose("power {}", verb.word));
      });
  if (!agreed) return report(agreed.error());
  stopping ? provision::stop_cluster(run, choices.wait) : provision::start_cluster(run);
  int status = print_power_changes(run.outcomes, verb.done, choices.json);
  for (const Error& error : run.errors) status = report(error);
  return status;
}

int run_power_verb(const PowerVerb& verb, const std::vector<std::string>& arguments) {
  PowerChoices choices;
  const std::string name = compose("rota power {}", verb.word);
  const std::string_view usage = verb.action ? "[OPTIONS] HOSTS..." : "[OPTIONS] [HOSTS...]";
  const client::Command command{
      .name = name,
      .usage = verb.is_sequence() ? "[OPTIONS]" : usage,
      .summary = verb.summary,
      .options = power_options(verb, choices),
      .operands = verb.is_sequence() ? client::Operands::None : client::Operands::Anywhere};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  if (verb.action && line->operands.empty()) {
    return report({compose("name the machines, as in `{} n[1-4]`", name)}, kBadUsage);
  }
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  const Result<provision::Site> site = provision::read_site(*cluster);
  if (!site) return report(site.error());
  return verb.is_sequence() ? switch_cluster(verb, choices, *cluster, *site)
                            : switch_machines(verb, choices, *cluster, *site, line->operands);
}

}  // namespace

int power(const std::vector<std::string>& arguments) {
  VerbCommand command{
      .name = "rota power",
      .usage = "[OPTIONS] [HOSTS...]",
      .summary =
          "Switches machines through their BMCs. HOSTS are host lists, IP addresses or MAC "
          "addresses.\nFor admins, on the head."};
  for (const PowerVerb& verb : kPowerVerbs) {
    command.verbs.push_back({verb.word, verb.brief, [&verb](const std::vector<std::string>& rest) {
                               return run_power_verb(verb, rest);
                             }});
  }
  return run_verb(command, arguments);
}

}  // namespace rota::cli::admin
