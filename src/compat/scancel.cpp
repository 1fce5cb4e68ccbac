#include <csignal>

#include "cli/output.h"
#include "cli/selection.h"
#include "client/clusters.h"
#include "client/job_defaults.h"
#include "client/option_values.h"
#include "compat/each_cluster.h"
#include "compat/slurm_commands.h"
#include "compat/slurm_words.h"

namespace rota::compat {
namespace {

struct ScancelMode {
  std::optional<std::int32_t> signal;
  bool batch = false;
  bool full = false;
  bool quiet = false;
  bool verbose = false;
  bool by_state = false;
};

int scancel_error(std::string_view text) { return report_as("scancel", text); }

void choose_action(const ScancelMode& mode, Control& control) {
  // As in Slurm, KILL cancels the job unless it is aimed at the script.
  if (!mode.signal || (*mode.signal == SIGKILL && !mode.batch)) return;
  control.action = Action::Signal;
  control.signal = *mode.signal;
  if (!mode.full) control.scope = mode.batch ? SignalScope::Script : SignalScope::Steps;
}

std::string_view slurm_message(const Error& error, Action action) {
  if (error.kind == ErrorKind::NotFound) return "Invalid job id specified";
  if (error.kind == ErrorKind::Denied) return "Access/permission denied";
  const bool already_over = error.kind == ErrorKind::WrongState && action == Action::Cancel;
  return already_over ? "Job/step already completing or completed"
                      : std::string_view{error.message};
}

int report_results(const std::vector<ControlResult>& results, Action action,
                   const ScancelMode& mode) {
  int status = 0;
  for (const ControlResult& result : results) {
    if (mode.verbose) {
      cli::remark(compose("scancel: {} job {}",
                          action == Action::Cancel ? "Terminating" : "Signalling", result.job));
    }
    if (!result.error) continue;
    // To cancel a job that is gone is no failure: scripts clean up without looking first.
    const bool gone =
        result.error->kind == ErrorKind::NotFound || result.error->kind == ErrorKind::WrongState;
    const bool harmless = gone && (action == Action::Cancel || mode.quiet);
    if (!harmless) status = 1;
    if (harmless && !mode.verbose) continue;
    scancel_error(compose("Kill job error on job id {}: {}", result.job,
                          slurm_message(*result.error, action)));
  }
  return status;
}

}  // namespace

int scancel(const std::vector<std::string>& arguments) {
  Control control{.action = Action::Cancel};
  JobFilter& filter = control.filter;
  ScancelMode mode;
  const auto states = [&](std::string_view list) {
    mode.by_state = true;
    return add_slurm_states(list, filter.states);
  };
  const client::Command command{
      .name = "scancel",
      .usage = "[OPTIONS] [JOB...]",
      .summary = "Cancels or signals Rota's jobs.",
      .options = cli::with_filter_options(
          with_common_options(client::with_cluster_options(
              {{"signal", 's', "SIGNAL", "signal the job's steps; do not cancel it",
                client::set_parsed(mode.signal, client::parse_signal)},
               {"batch", 'b', "", "signal only the script", client::set_flag(mode.batch)},
               {"full", 'f', "", "signal the script and the steps", client::set_flag(mode.full)},
               {"state", 't', "STATES", "the jobs in these states", states},
               {"jobname", 0, "NAMES", "", client::add_words(filter.names)},
               {"quiet", 'Q', "", "say nothing of jobs that have ended",
                client::set_flag(mode.quiet)},
               {"verbose", 'v', "", "name each job", client::set_flag(mode.verbose)}},
              client::ClusterUse::Slurm)),
          filter)};
  const auto line = read_slurm_line(command, arguments, 1);
  if (!line) return line.error();
  for (const std::string& word : line->operands) {
    const Result<std::vector<JobRef>> refs = cli::parse_job_refs({word});
    if (!refs) return scancel_error(compose("Invalid job id {}", word));
    filter.refs.insert(filter.refs.end(), refs->begin(), refs->end());
  }
  if (mode.by_state && filter.states.empty()) return 0;
  if (filter.refs.empty() && !cli::selects_by_attribute(filter))
    return scancel_error("No job identification provided");
  choose_action(mode, control);

  // Each cluster numbers its own jobs, so only the command itself may aim an id at several.
  if (!filter.refs.empty() && client::cluster_wish().names.empty()) {
    if (const auto one = client::chosen_socket(); !one) return scancel_error(one.error().message);
  }
  return on_each_cluster(
      "scancel", [&](client::Connection& cluster, const std::string& /*name*/, bool /*several*/) {
        const Result<std::vector<ControlResult>> results = cluster.control(control);
        return results ? report_results(*results, control.action, mode)
                       : scancel_error(results.error().message);
      });
}

}  // namespace rota::compat
