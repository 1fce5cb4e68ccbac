#include <poll.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <set>

#include "cli/commands.h"
#include "cli/job_text.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/promise_text.h"
#include "cli/selection.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kTimedOut = 124;  // As timeout(1) has it.

// Those that have not ended. Inside a job that leaves out the job itself, which would wait for
// ever.
Result<std::vector<JobRef>> my_jobs(client::Connection& cluster) {
  const Result<std::vector<JobView>> views = cluster.list({.filter = {.mine = true}});
  if (!views) return pass_on(views);
  const char* inside = std::getenv("ROTA_JOB_ID");
  const JobId self{parse_unsigned(inside == nullptr ? "" : inside).value_or(0)};
  std::set<JobId> ids;
  for (const JobView& view : *views) ids.insert(view.job.payload_id());
  for (const JobView& view : *views) {
    if (view.job.id == self) ids.erase(view.job.payload_id());
  }
  std::vector<JobRef> refs;
  refs.reserve(ids.size());
  for (const JobId id : ids) refs.push_back({id});
  return refs;
}

// The job once it has ended, or as it is at the deadline.
Result<JobView> await_until(client::Connection& cluster, const JobRef& job,
                            std::optional<Clock::time_point> deadline) {
  if (!deadline) return cluster.await({.job = job});
  cluster.begin_await({.job = job});
  while (Clock::now() < *deadline) {
    Result<std::optional<JobView>> progress = cluster.continue_await();
    if (!progress) return pass_on(progress);
    if (std::optional<JobView>& ended = *progress) return std::move(*ended);
    const Duration left = std::chrono::ceil<Duration>(*deadline - Clock::now());
    const int next_step = cluster.poll_timeout() < 0 ? INT_MAX : cluster.poll_timeout();
    pollfd watched{.fd = cluster.descriptor(), .events = POLLIN};
    ::poll(&watched, 1, static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, next_step)));
  }
  // The time is up, so an outage is no longer waited out.
  return client::Connection{cluster.socket_path(), Duration{}}.find(job, true);
}

}  // namespace

int wait(const std::vector<std::string>& arguments) {
  bool json = false;
  std::optional<Duration> timeout;
  const auto duration = [](std::string_view text) {
    return parse_duration(text, BareNumber::Seconds);
  };
  const client::Command command{
      .name = "rota wait",
      .usage = "[OPTIONS] [JOB...]",
      .summary =
          "Waits until the jobs have ended; with none named, all of yours. It exits with the "
          "status of\n"
          "the first that did not complete, or with 124 if the time runs out.",
      .options = {json_option(json),
                  {"timeout", 0, "TIME", "give up after this long: 30 (seconds), 5m",
                   client::set_parsed(timeout, duration)}}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  Result<std::vector<JobRef>> refs = parse_job_refs(line->operands);
  if (!refs) return report(refs.error(), kBadUsage);
  std::optional<Clock::time_point> deadline;
  if (timeout) deadline = Clock::now() + *timeout;

  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  // A mistyped id is told now, not after the jobs before it have ended.
  if (refs->size() > 1 && !report_unknown(*cluster, *refs)) return kFailure;
  if (refs->empty()) refs = my_jobs(*cluster);
  if (!refs) return report(refs.error());
  int status = 0;
  bool timed_out = false;
  std::vector<std::string> objects;
  for (const JobRef& ref : one_by_one(*refs)) {
    const Result<JobView> view = await_until(*cluster, ref, deadline);
    if (!view) {
      const bool late =
          deadline && Clock::now() >= *deadline && view.error().kind == ErrorKind::Unavailable;
      return report(view.error(), late ? kTimedOut : kFailure);
    }
    if (view->job.state != JobState::Completed) remark(status_sentence(*view, wall_clock()));
    timed_out = timed_out || !has_ended(view->job.state);
    if (status == 0) status = wait_status(view->job);
    if (json) objects.push_back(job_json(*view));
  }
  if (json)
    objects.size() == 1 && !line->operands.empty() ? print_line(objects[0])
                                                   : print_json_list(objects);
  return timed_out ? report({"the time to wait ran out; the jobs go on"}, kTimedOut) : status;
}

}  // namespace rota::cli
