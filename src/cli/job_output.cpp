#include "cli/job_output.h"

#include <poll.h>

#include <algorithm>
#include <array>
#include <thread>

#include "cli/output.h"
#include "cli/promise_text.h"

namespace rota::cli {
namespace {

// inotify does not see what other hosts write to a network file system.
constexpr int kRecheckMilliseconds = 1000;
// The kernel stamps files from a clock that lags by up to a tick.
constexpr Duration kStampLag{10};

// A job that follows another, as in a chain, starts within that lag of the other's last line.
bool may_be_either_jobs(const std::string& path, Time start) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || status.st_size == 0) return false;
  return last_written(status) >= start - kStampLag && last_written(status) <= start;
}

}  // namespace

std::optional<Time> output_written_since(const Job& job, const std::string& path,
                                         Duration patience) {
  if (!job.start || has_ended(job.state) || job.spec->append || job.attempt != Attempt{})
    return std::nullopt;
  const Time until = std::min(*job.start, wall_clock()) + patience;
  while (wall_clock() < until && may_be_either_jobs(path, *job.start))
    std::this_thread::sleep_for(kStampLag);
  return *job.start - kStampLag;
}

Result<JobView> JobOutput::read(const JobRef& ref, JobView view, bool follow) {
  if (follow && view.job.state == JobState::Pending) {
    if (stderr_is_terminal()) remark(status_sentence(view, wall_clock()));
    Result<JobView> started = cluster_.await({.job = ref, .until = wire::Milestone::Started});
    if (!started) return started;
    view = std::move(*started);
  }
  if (follow && !has_ended(view.job.state)) {
    Result<JobView> ended = read_until_end(ref, view);
    if (!ended) return ended;
    view = std::move(*ended);
  }
  if (!view.job.start && view.job.attempt == Attempt{}) {
    remark(status_sentence(view, wall_clock()) + " It has no output.");
  } else if (const Result<void> drained = drain(view); !drained) {
    return pass_on(drained);
  }
  return view;
}

Result<void> JobOutput::drain(const JobView& view) {
  const Job& job = view.job;
  const std::string path = stream_path(view, stream_);
  Result<void> drained = tail_.drain(path, output_written_since(job, path), sink_);
  if (drained || drained.error().kind != ErrorKind::NotFound) return drained;
  if (!has_ended(job.state)) return {};
  return fail(ErrorKind::NotFound, "{} on this host; `rota why {}` tells how the job ended",
              drained.error().message, job_label(job));
}

Result<JobView> JobOutput::read_until_end(const JobRef& ref, const JobView& view) {
  cluster_.begin_await({.job = ref});
  while (true) {
    Result<std::optional<JobView>> progress = cluster_.continue_await();
    if (!progress) return pass_on(progress);
    if (std::optional<JobView>& ended = *progress) return std::move(*ended);
    std::array<pollfd, 2> watched = {
        {{.fd = cluster_.descriptor(), .events = POLLIN},
         {.fd = tail_.watch(stream_path(view, stream_)), .events = POLLIN}}};
    if (auto drained = drain(view); !drained) return pass_on(drained);
    if (!flush_output()) return fail("stopped following job {}", job_label(view.job));
    const int next_step = cluster_.poll_timeout();
    ::poll(watched.data(), watched.size(),
           next_step < 0 ? kRecheckMilliseconds : std::min(next_step, kRecheckMilliseconds));
  }
}

}  // namespace rota::cli
