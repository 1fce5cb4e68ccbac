#include "compat/steps/salloc_options.h"

#include <algorithm>
#include <array>
#include <csignal>

#include "client/option_values.h"
#include "compat/slurm_line.h"
#include "compat/steps/srun_options.h"

namespace rota::compat {
namespace {

constexpr auto kOptionsOfSteps = std::to_array<std::string_view>(
    {"output", "error", "input", "open-mode", "export", "propagate", "cpu-bind", "cpu_bind"});

Result<std::int32_t> parse_kill_signal(std::string_view text) {
  return text.empty() ? SIGTERM : client::parse_signal(text);
}

}  // namespace

client::Command salloc_command(SallocOptions& options) {
  using client::set_flag;
  using client::set_parsed;
  cli::RunOptions& run = options.run;
  std::vector<client::Option> own = {
      {"no-shell", 0, "", "run nothing, and leave the job for srun --jobid and scancel",
       set_flag(run.job_outlives)},
      {"immediate", 'I', "[=SECONDS]", "give up if the job does not start at once",
       set_parsed(run.immediate, cli::parse_patience)},
      {"kill-command", 'K', "[=SIGNAL]",
       "signal the command if the job ends first; TERM by default",
       set_parsed(options.kill_signal, parse_kill_signal)},
      {"overcommit", 'O', "", "allow more tasks than CPUs", set_flag(run.overcommit)},
      {"x11", 0, "[=all]", "let srun's tasks show windows on this display", set_flag(options.x11)},
      {"bell", 0, "", "ring the terminal's bell when the job starts", set_flag(options.bell)},
      {"no-bell", 0, "", "",
       set_parsed(options.bell, [](std::string_view) { return Result<bool>{false}; })},
      {"quiet", 'Q', "", "say nothing but errors", set_flag(run.quiet)},
      client::ignored_option("verbose", 'v'),
      // Slurm heeds it only together with --uid.
      client::ignored_option("get-user-env", 0, "[=MODE]"),
  };
  own = client::with_job_options(
      client::with_cluster_options(with_common_options(std::move(own)), client::ClusterUse::Slurm),
      run.job, client::JobKind::Interactive);
  drop_batch_options(own);
  std::erase_if(own, [](const client::Option& option) {
    return std::ranges::count(kOptionsOfSteps, option.name) > 0;
  });
  return {.name = "salloc",
          .usage = "[OPTIONS] [COMMAND [ARGUMENT...]]",
          .summary =
              "Makes a job, and runs COMMAND or your shell on this host; the job ends with it.\n"
              "There, srun starts tasks on the job's nodes.",
          .options = std::move(own),
          .operands = client::Operands::EndOptions,
          .foreign = true};
}

}  // namespace rota::compat
