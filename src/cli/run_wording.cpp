#include "cli/run_wording.h"

#include <cstring>

#include "cli/output.h"
#include "cli/promise_text.h"
#include "launch/task_start.h"
#include "model/host_list.h"
#include "model/text.h"

namespace rota::cli {

int RunWording::bad_usage_status() const { return kBadUsage; }

int RunWording::failure_status() const { return kFailure; }

int RunWording::start_failure_code(const Error& failure) const {
  return launch::start_failure_code(failure);
}

std::string RunWording::note(std::string_view text) const { return compose("rota: {}", text); }

std::string RunWording::no_step(JobId job, const Error& cause) const {
  return error(compose("cannot start a step in job {}: {}", number(job), cause.message));
}

std::vector<std::string> RunWording::waiting(const wire::Accepted& accepted) const {
  return {promise_sentence(accepted.view, accepted.alternatives, wall_clock())};
}

std::string RunWording::started(const JobView& view) const {
  return compose("Job {} has started on {}.", job_label(view.job),
                 format_host_list(view.node_names));
}

std::vector<std::string> RunWording::failed(const TaskFailure& failure) const {
  const bool one = failure.ranks.size() == 1;
  const std::string who =
      compose("{} {} on {}", one ? "task" : "tasks", failure.ranks.text(), failure.node);
  if (failure.start_failure) return {error(compose("{}: {}", who, failure.start_failure->message))};
  if (failure.exit.signal == 0) {
    return {error(compose("{} exited with status {}", who, failure.exit.code))};
  }
  return {error(compose("{} died of signal {} ({})", who, failure.exit.signal,
                        ::strsignal(failure.exit.signal)))};
}

std::string RunWording::ended_by_force(JobId job, JobState state, std::string_view detail) const {
  // The node itself tells the peak and the limit of a job that ran out of memory.
  if (state == JobState::Failed && !detail.empty()) {
    return error(compose("job {} failed: {}", number(job), printable(detail)));
  }
  switch (state) {
    case JobState::Cancelled: return error(compose("job {} was cancelled", number(job)));
    case JobState::Timeout: return error(compose("job {} reached its time limit", number(job)));
    case JobState::NodeFail: return error(compose("job {} lost one of its nodes", number(job)));
    case JobState::OutOfMemory: return error(compose("job {} ran out of memory", number(job)));
    default: return error(compose("job {0} was stopped; `rota why {0}` says more", number(job)));
  }
}

}  // namespace rota::cli
