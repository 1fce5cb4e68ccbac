#include "compat/batch/scancel_options.h"

#include <pwd.h>

#include <algorithm>
#include <cstdlib>

#include "cli/selection.h"
#include "client/host_file.h"
#include "client/job_defaults.h"
#include "client/option_values.h"
#include "compat/slurm_line.h"
#include "compat/slurm_words.h"
#include "model/host_list.h"
#include "model/text.h"

namespace rota::compat {
namespace {

using client::OptionAction;

// An empty filter would select everything, as `-n "$UNSET"` must not.
OptionAction set_filter(std::string& target) {
  return [&target](std::string_view value) -> Result<void> {
    if (value.empty()) return fail("the value is empty");
    target = value;
    return {};
  };
}

// As in Slurm, the last value wins.
OptionAction set_filter_list(std::vector<std::string>& target) {
  return [&target](std::string_view value) {
    target.clear();
    return client::add_words(target)(value);
  };
}

Result<void> set_node_filter(std::vector<std::string>& nodes, std::string_view text) {
  Result<std::vector<std::string>> names = text.find('/') == std::string_view::npos
                                               ? parse_host_list(text)
                                               : client::read_host_file(std::string{text});
  if (!names) return pass_on(names);
  if (names->empty()) return fail("the value is empty");
  nodes = std::move(*names);
  std::ranges::sort(nodes);
  return {};
}

client::Command scancel_command(ScancelOptions& options) {
  using client::ignored_option;
  using client::set_flag;
  JobFilter& filter = options.filter;
  const auto states = [&](std::string_view list) {
    options.by_state = true;
    filter.states.clear();
    return add_slurm_states(list, filter.states);
  };
  // A name may have a comma.
  const auto name = [&filter](std::string_view text) {
    filter.names.resize(1);
    return set_filter(filter.names.front())(text);
  };
  const auto mine = [&filter](std::string_view /*unused*/) {
    filter.users.clear();
    filter.mine = true;
    return Result<void>{};
  };
  std::vector<client::Option> own = {
      {"signal", 's', "SIGNAL", "signal the job's steps; do not cancel it",
       client::set_parsed(options.signal, client::parse_signal)},
      {"batch", 'b', "", "signal only the script", set_flag(options.batch)},
      {"full", 'f', "", "signal the script and the steps", set_flag(options.full)},
      {"user", 'u', "USERS", "the jobs of these users", set_filter_list(filter.users)},
      {"me", 0, "", "your own jobs", mine},
      {"name", 'n', "NAME", "the jobs with this name", name},
      {"jobname", 0, "NAME", "", name},
      {"partition", 'p', "QUEUES", "the jobs in these queues", set_filter_list(filter.queues)},
      {"queue", 0, "QUEUES", "", set_filter_list(filter.queues)},
      {"account", 'A', "PROJECTS", "the jobs of these projects", set_filter_list(filter.projects)},
      {"project", 0, "PROJECTS", "", set_filter_list(filter.projects)},
      {"state", 't', "STATES", "the jobs in these states", states},
      {"nodelist", 'w', "HOSTS", "the jobs that run on any of these nodes",
       [&options](std::string_view text) { return set_node_filter(options.nodes, text); }},
      {"reservation", 'R', "NAME", "the jobs in this reservation", set_filter(options.reservation)},
      {"qos", 'q', "QOS", "the jobs submitted with this --qos", set_filter(options.qos)},
      {"wckey", 0, "KEY", "the jobs submitted with this --wckey", set_filter(options.wckey)},
      {"interactive", 'i', "", "ask before each job", set_flag(options.interactive)},
      {"quiet", 'Q', "", "say nothing of jobs that have ended", set_flag(options.quiet)},
      {"verbose", 'v', "", "name each job", set_flag(options.verbose)},
      ignored_option("ctld", 0),
      ignored_option("cron", 'c'),
      ignored_option("hurry", 'H'),
      client::refused_option("sibling", 0, "CLUSTER", "a job is on one cluster, which -M names"),
  };
  return {.name = "scancel",
          .usage = "[OPTIONS] [JOB[_INDEX][.STEP]...]",
          .summary = "Cancels or signals Rota's jobs and their steps.",
          .options = with_common_options(
              client::with_cluster_options(std::move(own), client::ClusterUse::Slurm)),
          .foreign = true};
}

Result<void> apply_scancel_variable(const client::Option& option, const std::string& variable) {
  const char* text = std::getenv(variable.c_str());
  if (text == nullptr || *text == '\0') return {};
  const std::string word = lower_case(text);
  Result<void> applied;
  if (!option.value.empty()) {
    applied = option.apply(text);
  } else if (word == "true" || word == "t") {
    applied = option.apply("");
  } else if (word != "false" && word != "f") {
    applied = fail("{} is neither true nor false", in_quotes(text));
  }
  return applied ? applied : fail("the variable {}: {}", variable, applied.error().message);
}

Result<void> apply_scancel_variables(const client::Command& command) {
  for (const std::string_view name : {"account", "batch", "full", "interactive", "name",
                                      "partition", "qos", "state", "user", "verbose", "wckey"}) {
    const Result<void> applied =
        apply_scancel_variable(*client::find_option(command, name), "SCANCEL_" + upper_case(name));
    if (!applied) return applied;
  }
  return apply_scancel_variable(*client::find_option(command, "clusters"), "SLURM_CLUSTERS");
}

// Jobs and steps, between commas: 12,13_[1,3],14.0.
bool add_targets(std::string_view word, ScancelOptions& options) {
  while (true) {
    const std::size_t dot = word.find('.');
    Result<std::vector<JobRef>> refs = cli::parse_job_refs({std::string{word.substr(0, dot)}});
    if (!refs) return false;
    options.filter.refs.insert(options.filter.refs.end(), refs->begin(), refs->end());
    if (dot == std::string_view::npos) return true;
    if (word[dot - 1] == ',') return false;
    word.remove_prefix(dot + 1);
    const std::optional<std::uint64_t> step = parse_unsigned(take_while(word, "0123456789"));
    if (!step || *step > UINT32_MAX) return false;
    options.steps.push_back({options.filter.refs.back(), static_cast<std::uint32_t>(*step)});
    options.filter.refs.pop_back();
    if (!word.starts_with(',')) return word.empty();
    word.remove_prefix(1);
  }
}

Result<void> finish_scancel_options(const client::Arguments& line, ScancelOptions& options) {
  for (const std::string& word : line.operands) {
    if (!add_targets(word, options)) return fail("Invalid job id {}", word);
  }
  for (const std::string& user : options.filter.users) {
    if (!parse_unsigned(user) && ::getpwnam(user.c_str()) == nullptr) {
      return fail("Invalid user name: {}", user);
    }
  }
  if (line.operands.empty() && !cli::selects_by_attribute(options.filter) && !options.by_state &&
      !options.filters_listing()) {
    return fail("No job identification provided");
  }
  return {};
}

}  // namespace

tl::expected<ScancelOptions, int> read_scancel_options(const std::vector<std::string>& arguments) {
  ScancelOptions options;
  const client::Command command = scancel_command(options);
  const Result<void> inherited = apply_scancel_variables(command);
  const auto line = read_slurm_line(command, arguments, 1);
  if (!line) return tl::unexpected{line.error()};
  const Result<void> sound =
      inherited.and_then([&] { return finish_scancel_options(*line, options); });
  if (!sound) return tl::unexpected{report_as("scancel", sound.error().message)};
  options.verbose = options.verbose && !options.quiet;
  return options;
}

}  // namespace rota::compat
