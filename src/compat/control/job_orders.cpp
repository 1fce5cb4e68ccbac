// `scontrol hold`, `uhold`, `release`, `requeue`, `requeuehold` and `wait_job`.
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "cli/output.h"
#include "client/connection.h"
#include "compat/control/commands.h"
#include "model/text.h"

namespace rota::compat::control {
namespace {

// 7, JobId=7 or JobName=NAME.
Result<JobFilter> read_selection(std::string_view word) {
  const std::size_t equals = word.find('=');
  if (equals != std::string_view::npos) {
    const std::string key = lower_case(word.substr(0, equals));
    const std::string_view value = word.substr(equals + 1);
    if (key == "name" || key == "jobname") return JobFilter{.names = {std::string{value}}};
    if (key == "job" || key == "jobid") word = value;
  }
  return read_job_list(word).map([](const auto& refs) { return JobFilter{.refs = refs}; });
}

// Slurm lets a job that has started be held and released, to no effect on that run.
int report_wrong_state(const Manner& manner, client::Connection& cluster, Action action,
                       const std::string& job, const Error& error) {
  const Result<JobView> view =
      parse_job_ref(job).and_then([&cluster](const JobRef& ref) { return cluster.find(ref); });
  if (!view) return report_job(manner, job, error);
  const JobState state = view->job.state;
  if (action == Action::Requeue) {
    return state == JobState::Pending
               ? report_failure(manner, compose("Job is pending execution for job {}", job))
               : report_job(manner, job, error);
  }
  if (has_ended(state))
    return report_failure(manner, compose("Job has already finished for job {}", job));
  // One that is on its way back into the queue would start again, or stay held.
  if (view->job.fate == JobState::Pending && state == JobState::Completing) {
    return report_job(manner, job, {"it is still being stopped; try again once it is pending"});
  }
  if (action == Action::Hold && !manner.quiet) {
    cli::remark(
        compose("scontrol: warning: job {} has started, so it is not held; "
                "`scontrol requeuehold` would stop and hold it",
                job));
  }
  return 0;
}

int send_order(const Manner& manner, client::Connection& cluster, const Control& order) {
  const Result<std::vector<ControlResult>> results = cluster.control(order);
  if (!results) return report_call(manner, "slurm_update", results.error());
  int status = 0;
  for (const ControlResult& result : *results) {
    if (!result.error) continue;
    status |= result.error->kind == ErrorKind::WrongState
                  ? report_wrong_state(manner, cluster, order.action, result.job, *result.error)
                  : report_job(manner, result.job, *result.error);
  }
  return status;
}

// Who holds a job decides who may release it, so an admin cannot leave that to the owner.
Result<void> check_own(client::Connection& cluster, const JobFilter& filter) {
  const Result<std::vector<JobView>> views =
      cluster.list({.filter = filter, .without_tasks = true});
  if (!views) return pass_on(views);
  for (const JobView& view : *views) {
    if (number(view.job.owner.uid) == ::geteuid()) continue;
    return fail(ErrorKind::Denied,
                "only {} can put a user's hold on job {}; an admin can use `scontrol hold`",
                view.job.owner.name, job_label(view.job));
  }
  return {};
}

int order_jobs(const Manner& manner, Words words, Control order, bool only_own = false) {
  // A job that requeues itself gets TERM as soon as the answer. submitit would take a death by it
  // for a refusal, and record the job as failed.
  if (order.action == Action::Requeue && std::getenv("ROTA_JOB_ID") != nullptr) {
    (void)std::signal(SIGTERM, SIG_IGN);
  }
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report_call(manner, "slurm_update", cluster.error());
  int status = 0;
  std::vector<JobFilter> filters(1);  // The first gathers the ids, for one request.
  for (const std::string& word : words) {
    Result<JobFilter> filter = read_selection(word);
    if (!filter) {
      status = report_job(manner, word, filter.error());
    } else if (filter->refs.empty()) {
      filters.push_back(std::move(*filter));
    } else {
      std::ranges::move(filter->refs, std::back_inserter(filters.front().refs));
    }
  }
  for (JobFilter& filter : filters) {
    if (filter.refs.empty() && filter.names.empty()) continue;
    const Result<void> allowed = only_own ? check_own(*cluster, filter) : Result<void>{};
    filter.states = order.filter.states;
    order.filter = std::move(filter);
    status |= allowed ? send_order(manner, *cluster, order)
                      : report_call(manner, "slurm_update", allowed.error());
  }
  return status;
}

// After the word Incomplete, only the jobs and tasks that are running.
int requeue_jobs(const Manner& manner, Words words, bool hold) {
  Control order{.action = Action::Requeue, .hold = hold};
  if (Keyword{"Incomplete", 4}.matches(words.front())) {
    order.filter.states = {JobState::Running};
    words = words.subspan(1);
  }
  if (words.empty()) return report_mistake("name the jobs, as in `scontrol requeue Incomplete 7`");
  if (lower_case(words.front()).starts_with("state=")) {
    return report_mistake("Rota has no SpecialExit state; use requeuehold without State=");
  }
  return order_jobs(manner, words, std::move(order));
}

}  // namespace

int hold(const Manner& manner, Words words) {
  return order_jobs(manner, words, {.action = Action::Hold});
}

int hold_as_user(const Manner& manner, Words words) {
  return order_jobs(manner, words, {.action = Action::Hold}, true);
}

int release(const Manner& manner, Words words) {
  return order_jobs(manner, words, {.action = Action::Release});
}

int requeue(const Manner& manner, Words words) { return requeue_jobs(manner, words, false); }

int requeue_and_hold(const Manner& manner, Words words) {
  return requeue_jobs(manner, words, true);
}

int wait_for_job(const Manner& manner, Words words) {
  const Result<JobRef> ref = parse_job_ref(words.front());
  if (!ref || words.size() > 1) return report_mistake("wait_job takes the id of one job");
  Result<client::Connection> cluster = client::Connection::open();
  const Result<JobView> view =
      cluster ? cluster->await({.job = *ref, .until = wire::Milestone::Started}) : pass_on(cluster);
  if (!view) return report_job(manner, words.front(), view.error());
  if (view->job.state == JobState::Running) return 0;
  return report_failure(manner, compose("scontrol: Job {} no longer running", words.front()));
}

}  // namespace rota::compat::control
