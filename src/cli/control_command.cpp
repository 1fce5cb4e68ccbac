#include "cli/control_command.h"

#include <algorithm>

#include "cli/json.h"
#include "cli/output.h"
#include "cli/promise_text.h"
#include "cli/selection.h"
#include "model/text.h"

namespace rota::cli {
namespace {

constexpr std::size_t kJobsInSummary = 8;

// A job that may start again has a new promise, and its owner wants to hear it.
void print_new_promises(client::Connection& cluster, const std::vector<ControlResult>& results) {
  if (results.size() > kJobsInSummary) return;
  for (const ControlResult& result : results) {
    const Result<JobRef> ref = parse_job_ref(result.job);
    if (result.error || !ref) continue;
    const Result<JobView> view = cluster.find(*ref, true);
    if (!view && view.error().kind == ErrorKind::Unavailable) return;
    if (view && view->job.state != JobState::Completing)
      print_line(promise_sentence(*view, {}, wall_clock()));
  }
}

}  // namespace

ControlCommand::ControlCommand(Action action, std::string_view done, client::Command command)
    : control_{.action = action}, done_(done), command_(std::move(command)) {
  command_.options.push_back(json_option(json_));
  command_.options.push_back({"all", 'a', "", "all of your jobs", client::set_flag(all_)});
  command_.options = with_filter_options(std::move(command_.options), control_.filter);
}

int ControlCommand::run(const std::vector<std::string>& arguments) {
  const auto line = read_command_line(command_, arguments);
  return line ? send(line->operands) : line.error();
}

int ControlCommand::send(const std::vector<std::string>& jobs) {
  JobFilter& filter = control_.filter;
  Result<std::vector<JobRef>> refs = parse_job_refs(jobs);
  if (!refs) return report(refs.error(), kBadUsage);
  filter.refs = std::move(*refs);
  if (filter.refs.empty() && !all_ && !selects_by_attribute(filter)) {
    return report({"name the jobs by their ids, with --name, or with --all for all of yours"},
                  kBadUsage);
  }
  // An admin reaches the jobs of others only by naming the jobs or the users.
  if (filter.refs.empty() && filter.users.empty()) filter.mine = true;

  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  const Result<std::vector<ControlResult>> results = cluster->control(control_);
  if (!results) return report(results.error());
  const int status = report_results(*results);
  if (!json_ && (control_.action == Action::Release || control_.action == Action::Requeue)) {
    print_new_promises(*cluster, *results);
  }
  return status;
}

int ControlCommand::report_results(const std::vector<ControlResult>& results) const {
  int status = 0;
  std::vector<std::string> jobs;
  std::vector<std::string> objects;
  for (const ControlResult& result : results) {
    if (json_) objects.push_back(control_json(result));
    if (result.error) {
      status = report(*result.error);
    } else {
      jobs.push_back(result.job);
    }
  }
  if (json_) {
    print_json_list(objects);
  } else if (jobs.size() > kJobsInSummary) {
    print_line(compose("{} {} jobs.", done_, jobs.size()));
  } else if (!jobs.empty()) {
    print_line(compose("{} {} {}.", done_, jobs.size() == 1 ? "job" : "jobs", join(jobs, ", ")));
  }
  if (!results.empty()) return status;
  const std::vector<JobState>& states = control_.filter.states;
  return report({std::any_of(states.begin(), states.end(), has_ended)
                     ? "no job matches, because filters reach only jobs that have not ended; name "
                       "the others by their ids, which `rota history` lists"
                     : "no job matches; `rota queue` lists them"},
                all_ ? 0 : kFailure);
}

}  // namespace rota::cli
