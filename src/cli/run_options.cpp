#include "cli/run_options.h"

#include <algorithm>
#include <cstdlib>

#include "launch/cpu_binding.h"
#include "model/distribution.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::cli {
namespace {

Result<bool> parse_switch(std::string_view text) {
  if (text.empty() || text == "0" || text == "1") return text != "0";
  return fail("'{}' is neither 0 nor 1", text);
}

Result<void> choose_mpi(RunOptions& options, std::string_view text) {
  const std::string type = lower_case(text);
  if (type == "lam" || type == "pvm") {
    options.library = type;
  } else if (type == "pmi2" || type == "pmi1" || type == "pmi") {
    options.mpi = MpiChoice::Pmi;
  } else if (type == "pmix" || type.starts_with("pmix_v")) {
    options.mpi = MpiChoice::Pmix;
  } else if (type == "none" || type == "list") {
    options.mpi = type == "none" ? MpiChoice::None : MpiChoice::List;
  } else {
    return fail("{} is not a way to start MPI programs{}", in_quotes(text),
                suggestion(type, {"pmix", "pmi2", "lam", "pvm", "none"}));
  }
  return {};
}

// -N takes a library's name, as in -Nmpich, as well as a number of nodes.
void let_nodes_name_library(std::vector<client::Option>& table, std::string& library) {
  for (client::Option& option : table) {
    if (option.letter != 'N') continue;
    option.apply = [&library, set_nodes = std::move(option.apply)](std::string_view text) {
      if (text.empty() || !is_letter(text.front())) return set_nodes(text);
      library = text;
      return Result<void>{};
    };
  }
}

// Slurm's own tasks inherit these with values that fit only their step, so a bad one is no error.
void read_step_variables(RunOptions& options) {
  if (const char* text = std::getenv("SLURM_DISTRIBUTION"))
    options.plane = parse_distribution(text).value_or(0);
  if (const char* text = std::getenv("SLURM_CPU_BIND")) {
    const Result<launch::CpuBinding> binding = launch::parse_cpu_binding(text);
    if (binding && binding->unit != launch::BindingUnit::Listed) options.binding = *binding;
  }
}

}  // namespace

Result<Duration> parse_patience(std::string_view text) {
  return text.empty() ? Duration::zero() : parse_duration(text, BareNumber::Seconds);
}

client::Command run_command(std::string_view name, RunOptions& options, client::ClusterUse use) {
  using client::set_flag;
  using client::set_parsed;
  std::vector<client::Option> own = {
      {"label", 'l', "", "start each line of output with its task's rank", set_flag(options.label)},
      {"unbuffered", 'u', "", "pass output on without waiting for whole lines",
       set_flag(options.unbuffered)},
      {"kill-on-bad-exit", 'K', "[=0|1]", "kill all tasks when one fails (the default for MPI)",
       set_parsed(options.kill_on_failure, parse_switch)},
      {"immediate", 'I', "[=SECONDS]", "give up if the job does not start at once",
       set_parsed(options.immediate, parse_patience)},
      {"jobid", 0, "JOB", "run in this job of yours", set_parsed(options.target, parse_job_ref)},
      {"exact", 0, "", "in a job, wait for CPUs that no other step holds", set_flag(options.exact)},
      {"overlap", 0, "", "in a job, never wait for CPUs (the default)", set_flag(options.overlap)},
      {"quiet", 'Q', "", "say nothing but errors", set_flag(options.quiet)},
      {"verbose", 'v', "", "", client::no_effect()},
      {"mpi", 0, "TYPE", "pmix, pmi2, lam, pvm or none, in place of what the program needs",
       [&options](std::string_view type) { return choose_mpi(options, type); }},
      {"distribution", 'm', "ORDER", "lay out the ranks: block (the default), cyclic or plane=SIZE",
       set_parsed(options.plane, parse_distribution)},
      {"cpu-bind", 0, "UNIT", "keep each task to its own threads, cores, sockets or ldoms",
       set_parsed(options.binding, launch::parse_cpu_binding)},
      {"debug", 0, "", "print each task's stack on a crash, and on QUIT (Ctrl-\\)",
       set_flag(options.inspect.debug)},
      {"profile", 0, "[=none]", "print each task's time, memory and MPI traffic at the end",
       set_parsed(options.inspect.profile,
                  [](std::string_view what) { return Result<bool>{lower_case(what) != "none"}; })},
      {"profile-json", 0, "FILE", "write those figures to FILE",
       client::set_text(options.inspect.profile_file)},
      {"cpu_bind", 0, "UNIT", "", set_parsed(options.binding, launch::parse_cpu_binding)},
  };
  add_session_options(own, options.session);
  std::vector<client::Option> table = client::with_job_options(
      client::with_cluster_options(std::move(own), use), options.job, client::JobKind::Interactive);
  let_nodes_name_library(table, options.library);
  return {.name = name,
          .usage = "[OPTIONS] COMMAND [ARGUMENT...]",
          .summary =
              "Runs COMMAND as one or more tasks, with their input, output, signals and exit\n"
              "status forwarded. Inside a job it uses that job's nodes; outside, it makes a job.\n"
              "An MPI program is started as its library needs; -Nmpich and the like name one.",
          .options = std::move(table),
          .operands = client::Operands::EndOptions};
}

Result<client::Arguments> read_run_line(const client::Command& command,
                                        std::vector<std::string> words, RunOptions& options) {
  read_step_variables(options);
  return apply_run_line(command, std::move(words), options);
}

Result<client::Arguments> apply_run_line(const client::Command& command,
                                         std::vector<std::string> words, RunOptions& options) {
  // mpirun's options have one dash, and would be read as a letter with a value.
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool count = *word == "-np" || (word->starts_with("-np") && is_digit((*word)[3]));
    if (!count && *word != "-machinefile" && *word != "-hostfile") continue;
    const Result<client::Arguments> before =
        client::parse_arguments(command, {words.begin(), word});
    if (!before || !before->operands.empty() || before->separated) break;
    if (!count) return fail("{} is not needed, as the job has its nodes; -w names some", *word);
    word->erase(2, 1);
  }
  Result<client::Arguments> line = client::apply_arguments(command, words);
  if (line) options.remember(command, *line);
  return line;
}

}  // namespace rota::cli
