#include <algorithm>
#include <csignal>
#include <cstdio>

#include "cli/live_steps.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "client/clusters.h"
#include "compat/batch/scancel_options.h"
#include "compat/each_cluster.h"
#include "compat/slurm_commands.h"
#include "compat/slurm_line.h"
#include "compat/slurm_words.h"
#include "model/text.h"

namespace rota::compat {
namespace {

int scancel_error(std::string_view text) { return report_as("scancel", text); }

std::string_view slurm_message(const Error& error, Action action) {
  if (error.kind == ErrorKind::NotFound) return "Invalid job id specified";
  if (error.kind == ErrorKind::Denied) return "Access/permission denied";
  const bool already_over = error.kind == ErrorKind::WrongState && action == Action::Cancel;
  return already_over ? "Job/step already completing or completed"
                      : std::string_view{error.message};
}

// An array's own row stands for its waiting tasks.
JobRef row_ref(const JobView& view) {
  const Job& job = view.job;
  if (job.task) return cli::task_ref(job.task->array, job.task->index);
  return job.array ? JobRef{job.id, view.waiting_tasks} : JobRef{job.id};
}

// Asks until a line begins with y or n. The end of the input is no.
bool agrees_to(const std::string& question) {
  while (true) {
    cli::print(question);
    cli::flush_output();
    const int first = std::getchar();
    int last = first;
    while (last != '\n' && last != EOF) last = std::getchar();
    if (first == 'y' || first == 'Y') return true;
    if (first == 'n' || first == 'N' || last == EOF) return false;
  }
}

// One scancel, on one cluster.
class Cancellation {
 public:
  Cancellation(const ScancelOptions& options, client::Connection& cluster)
      : options_(options), cluster_(cluster) {
    // As in Slurm, KILL cancels the job unless it is aimed at the script.
    if (!options.signal || (*options.signal == SIGKILL && !options.batch)) return;
    control_.action = Action::Signal;
    control_.signal = *options.signal;
    if (!options.full) control_.scope = options.batch ? SignalScope::Script : SignalScope::Steps;
  }

  int carry_out() {
    int status = 0;
    for (const StepRef& step : options_.steps) status = std::max(status, act_on_step(step));
    if (options_.filter.refs.empty() && !options_.steps.empty()) return status;
    return std::max(status, act_on_jobs());
  }

 private:
  bool passes_filters(const JobView& view) const {
    const JobSpec& spec = *view.job.spec;
    const auto is = [](const std::string& wanted, const std::string& actual) {
      return wanted.empty() || wanted == actual;
    };
    const auto is_listed = [this](const std::string& node) {
      return std::ranges::binary_search(options_.nodes, node);
    };
    return is(lower_case(options_.qos), lower_case(annotation_of(spec, "qos"))) &&
           is(options_.wckey, annotation_of(spec, "wckey")) &&
           is(options_.reservation, spec.reservation) &&
           (options_.nodes.empty() || (view.job.state != JobState::Pending &&
                                       std::ranges::any_of(view.node_names, is_listed)));
  }

  Result<std::vector<JobView>> select(std::vector<JobRef> refs) {
    JobFilter filter = options_.filter;
    filter.refs = std::move(refs);
    Result<std::vector<JobView>> views = cluster_.list({.filter = filter});
    if (!views) return views;
    std::erase_if(*views, [&](const JobView& view) {
      return !cli::is_queue_row(view, filter) || !passes_filters(view);
    });
    return views;
  }

  // `subject` is "job_id=7" or "step_id=7.0".
  bool is_confirmed(const JobView& view, std::string_view subject) const {
    return !options_.interactive ||
           agrees_to(compose("{} {} name={} partition={} [y/n]? ",
                             control_.action == Action::Cancel ? "Cancel" : "Signal", subject,
                             printable(view.job.spec->name), view.job.spec->queue));
  }

  void announce(std::string_view noun, std::string_view label) const {
    if (!options_.verbose) return;
    cli::remark(options_.signal
                    ? compose("scancel: Signal {} to {} {}", *options_.signal, noun, label)
                    : compose("scancel: Terminating {} {}", noun, label));
  }

  int act_on_step(const StepRef& ref) {
    const auto failed = [&](const Error& error) {
      if (options_.quiet && error.kind == ErrorKind::NotFound) return 1;
      return scancel_error(compose("Kill job error on job step id {}.{}: {}",
                                   format_job_ref(ref.job), ref.step,
                                   slurm_message(error, Action::Signal)));
    };
    const Result<std::vector<JobView>> views = select({ref.job});
    if (!views) return scancel_error(views.error().message);
    const bool filtered = cli::selects_by_attribute(options_.filter) || options_.filters_listing();
    if (views->empty() && !filtered) return failed(client::no_such_job(ref.job).value());
    int status = 0;
    for (const JobView& view : *views) {
      const std::string label = compose("{}.{}", job_label(view.job), ref.step);
      if (!is_confirmed(view, "step_id=" + label)) continue;
      announce("step", label);
      const Result<void> sent =
          cli::signal_step(cluster_, view, ref.step, options_.signal.value_or(SIGKILL));
      if (!sent) status = failed(sent.error());
    }
    return status;
  }

  Result<std::vector<JobRef>> choose_from_listing() {
    const Result<std::vector<JobView>> views = select(options_.filter.refs);
    if (!views) return pass_on(views);
    std::vector<JobRef> chosen;
    for (const JobView& view : *views) {
      if (control_.action == Action::Signal && cli::row_state(view) == JobState::Pending) continue;
      JobRef ref = row_ref(view);
      if (is_confirmed(view, "job_id=" + format_job_ref(ref))) chosen.push_back(std::move(ref));
    }
    return chosen;
  }

  int act_on_jobs() {
    control_.filter = options_.filter;
    if (options_.interactive || options_.filters_listing()) {
      Result<std::vector<JobRef>> chosen = choose_from_listing();
      if (!chosen) return scancel_error(chosen.error().message);
      if (chosen->empty()) return 0;  // No refs would be all jobs.
      control_.filter.refs = std::move(*chosen);
    }
    const Result<std::vector<ControlResult>> results = cluster_.control(control_);
    if (!results) return scancel_error(results.error().message);
    int status = 0;
    for (const ControlResult& result : *results) status = std::max(status, report(result));
    return status;
  }

  int report(const ControlResult& result) const {
    // A filter passes over the jobs that are not the caller's to touch.
    if (result.error && options_.filter.refs.empty() && result.error->kind == ErrorKind::Denied)
      return 0;
    announce("job", result.job);
    if (!result.error) return 0;
    // To cancel a job that is gone is no failure: scripts clean up without looking first.
    const ErrorKind kind = result.error->kind;
    const bool gone = kind == ErrorKind::NotFound || kind == ErrorKind::WrongState;
    const bool passed_over =
        kind == ErrorKind::WrongState &&
        (options_.filter.refs.empty() || cli::selects_by_attribute(options_.filter));
    const bool harmless = passed_over || (gone && control_.action == Action::Cancel);
    if (options_.verbose || !(harmless || (gone && options_.quiet))) {
      scancel_error(compose("Kill job error on job id {}: {}", result.job,
                            slurm_message(*result.error, control_.action)));
    }
    return harmless ? 0 : 1;
  }

  const ScancelOptions& options_;
  client::Connection& cluster_;
  Control control_{.action = Action::Cancel};
};

}  // namespace

int scancel(const std::vector<std::string>& arguments) {
  const auto options = read_scancel_options(arguments);
  if (!options) return options.error();
  if (options->by_state && options->filter.states.empty()) return 0;
  // Each cluster numbers its own jobs, so only the command itself may aim an id at several.
  const bool has_ids = !options->filter.refs.empty() || !options->steps.empty();
  if (has_ids && client::cluster_wish().names.empty()) {
    if (const auto one = client::chosen_socket(); !one) return scancel_error(one.error().message);
  }
  return on_each_cluster(
      "scancel", [&](client::Connection& cluster, const std::string& /*name*/, bool /*several*/) {
        return Cancellation{*options, cluster}.carry_out();
      });
}

}  // namespace rota::compat
