#include "cli/run_options.h"

#include "model/time_text.h"

namespace rota::cli {
namespace {

Result<Duration> parse_patience(std::string_view text) {
  return text.empty() ? Duration::zero() : parse_duration(text, BareNumber::Seconds);
}

Result<bool> parse_switch(std::string_view text) {
  if (text.empty() || text == "0" || text == "1") return text != "0";
  return fail("'{}' is neither 0 nor 1", text);
}

Result<void> check_mpi(std::string_view type) {
  if (type == "none") return {};
  return fail("Rota does not serve the {} start-up protocol; use the MPI's own mpirun", type);
}

Result<void> refuse_terminal(std::string_view /*unused*/) {
  return fail("Rota gives tasks pipes and no terminal; remove it");
}

}  // namespace

client::Command run_command(std::string_view name, RunOptions& options) {
  using client::set_flag;
  using client::set_parsed;
  std::vector<client::Option> own = {
      {"label", 'l', "", "start each line of output with its task's rank", set_flag(options.label)},
      {"unbuffered", 'u', "", "pass output on without waiting for whole lines",
       set_flag(options.unbuffered)},
      {"kill-on-bad-exit", 'K', "[=0|1]", "kill all tasks when one fails",
       set_parsed(options.kill_on_failure, parse_switch)},
      {"immediate", 'I', "[=SECONDS]", "give up if the job does not start at once",
       set_parsed(options.immediate, parse_patience)},
      {"jobid", 0, "JOB", "run in this job of yours", set_parsed(options.target, parse_job_ref)},
      {"exact", 0, "", "in a job, wait for CPUs that no other step holds", set_flag(options.exact)},
      {"overlap", 0, "", "in a job, never wait for CPUs (the default)", set_flag(options.overlap)},
      {"quiet", 'Q', "", "say nothing but errors", set_flag(options.quiet)},
      {"verbose", 'v', "", "", client::no_effect()},
      {"mpi", 0, "TYPE", "", check_mpi},
      {"pty", 0, "", "", refuse_terminal},
  };
  return {.name = name,
          .usage = "[OPTIONS] COMMAND [ARGUMENT...]",
          .summary =
              "Runs COMMAND as one or more tasks, with their input, output, signals and exit\n"
              "status forwarded. Inside a job it uses that job's nodes; outside, it makes a job.",
          .options =
              client::with_job_options(std::move(own), options.job, client::JobKind::Interactive),
          .operands = client::Operands::EndOptions};
}

}  // namespace rota::cli
