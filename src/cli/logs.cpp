#include <poll.h>

#include <algorithm>
#include <array>

#include "cli/commands.h"
#include "cli/file_tail.h"
#include "cli/job_text.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/promise_text.h"
#include "cli/selection.h"

namespace rota::cli {
namespace {

// inotify does not see what other hosts write to a network file system.
constexpr int kRecheckMilliseconds = 1000;
// The kernel stamps files from a clock that lags by up to a tick.
constexpr Duration kStampLag{10};

struct LogOptions {
  bool follow = false;
  bool errors = false;
  bool json = false;
};

class LogPrinter {
 public:
  LogPrinter(client::Connection& cluster, LogOptions options)
      : cluster_(cluster), options_(options) {}

  Result<void> print_job(const JobRef& ref, JobView view) {
    if (options_.follow && view.job.state == JobState::Pending) {
      if (stderr_is_terminal()) remark(status_sentence(view, wall_clock()));
      Result<JobView> started = cluster_.await({.job = ref, .until = wire::Milestone::Started});
      if (!started) return pass_on(started);
      view = std::move(*started);
    }
    if (options_.follow && !has_ended(view.job.state)) {
      Result<JobView> ended = follow(ref, view);
      if (!ended) return pass_on(ended);
      view = std::move(*ended);
    }
    if (!view.job.start && view.job.attempt == Attempt{}) {
      remark(status_sentence(view, wall_clock()) + " It has no output.");
    } else if (Result<void> drained = drain(view); !drained) {
      return drained;
    }
    if (options_.json) objects_.push_back(log_json(view, path(view), std::exchange(text_, {})));
    return {};
  }

  const std::vector<std::string>& objects() const { return objects_; }

 private:
  std::string path(const JobView& view) const {
    return stream_path(view, options_.errors ? Stream::Error : Stream::Output);
  }

  Result<void> drain(const JobView& view) {
    const Job& job = view.job;
    // Until a starting job has truncated its file, the file may hold an earlier job's output.
    std::optional<Time> since;
    if (job.start && !has_ended(job.state) && !job.spec->append && job.attempt == Attempt{}) {
      since = *job.start - kStampLag;
    }
    const auto sink = [this](std::string_view text) {
      options_.json ? void(text_ += text) : print(text);
    };
    Result<void> drained = tail_.drain(path(view), since, sink);
    if (drained || drained.error().kind != ErrorKind::NotFound) return drained;
    if (!has_ended(job.state)) return {};
    return fail(ErrorKind::NotFound, "{} on this host; `rota why {}` tells how the job ended",
                drained.error().message, job_label(job));
  }

  // Prints until the job ends, and gives its last view.
  Result<JobView> follow(const JobRef& ref, const JobView& view) {
    cluster_.begin_await({.job = ref});
    while (true) {
      Result<std::optional<JobView>> progress = cluster_.continue_await();
      if (!progress) return pass_on(progress);
      if (std::optional<JobView>& ended = *progress) return std::move(*ended);
      std::array<pollfd, 2> watched = {{{.fd = cluster_.descriptor(), .events = POLLIN},
                                        {.fd = tail_.watch(path(view)), .events = POLLIN}}};
      if (auto drained = drain(view); !drained) return pass_on(drained);
      if (!flush_output()) return fail("stopped following job {}", job_label(view.job));
      const int next_step = cluster_.poll_timeout();
      ::poll(watched.data(), watched.size(),
             next_step < 0 ? kRecheckMilliseconds : std::min(next_step, kRecheckMilliseconds));
    }
  }

  client::Connection& cluster_;
  LogOptions options_;
  FileTail tail_;  // Shared by an array's tasks, so that a file that they share is printed once.
  std::string text_;
  std::vector<std::string> objects_;
};

// The tasks of an array in the order of their indices; unless they are followed, those that
// started.
Result<std::vector<JobRef>> tasks_to_print(client::Connection& cluster, const JobRef& ref,
                                           const Job& array, bool follow) {
  if (follow && array.spec->array)
    return one_by_one({{ref.id, ref.tasks.value_or(array.spec->array->indices)}});
  IndexSet started;
  const auto note = [&started](const JobView& view) {
    if (view.job.task && view.job.start) started.insert(view.job.task->index);
  };
  const Result<void> scanned = cluster.scan({.filter = {.refs = {ref}}, .ended = true}, note);
  if (!scanned) return pass_on(scanned);
  if (started.empty())
    remark(compose("No task of job {} has started, so there is no output.", format_job_ref(ref)));
  return one_by_one({{ref.id, started}});
}

int print_tasks(client::Connection& cluster, LogPrinter& printer,
                const std::vector<JobRef>& tasks) {
  int status = 0;
  for (const JobRef& task : tasks) {
    if (stderr_is_terminal()) remark(compose("==> {} <==", format_job_ref(task)));
    Result<JobView> view = cluster.find(task, true);
    const Result<void> printed = view ? printer.print_job(task, std::move(*view)) : pass_on(view);
    if (printed) continue;
    status = report(printed.error());
    if (printed.error().kind != ErrorKind::NotFound) break;
  }
  return status;
}

}  // namespace

int logs(const std::vector<std::string>& arguments) {
  LogOptions options;
  const client::Command command{
      .name = "rota logs",
      .usage = "[OPTIONS] JOB",
      .summary =
          "Prints what a job has written so far. For an array it prints one task after the other.",
      .options = {json_option(options.json),
                  {"follow", 'f', "", "wait for the job, and print until it has ended",
                   client::set_flag(options.follow)},
                  {"stderr", 'e', "", "print its stderr, if that has a file of its own",
                   client::set_flag(options.errors)}}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const Result<JobRef> ref = required_job(command, line->operands);
  if (!ref) return report(ref.error(), kBadUsage);

  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  const bool several_tasks = ref->tasks && ref->tasks->size() > 1;
  Result<JobView> view = cluster->find(several_tasks ? JobRef{ref->id} : *ref, true);
  if (!view) return report(view.error());
  if (view->redacted) return report(belongs_to_another(*view, "find its output"));
  if (view->job.spec->interactive) {
    return report({compose("job {} sent its output to the `rota run` that started it",
                           job_label(view->job))});
  }
  LogPrinter printer{*cluster, options};
  if (!view->job.array) {
    if (several_tasks) return report(client::no_such_job(*ref).value());
    if (auto printed = printer.print_job(*ref, std::move(*view)); !printed)
      return report(printed.error());
    if (options.json) print_line(printer.objects().front());
    return 0;
  }
  const Result<std::vector<JobRef>> tasks =
      tasks_to_print(*cluster, *ref, view->job, options.follow);
  if (!tasks) return report(tasks.error());
  const int status = print_tasks(*cluster, printer, *tasks);
  if (options.json) print_json_list(printer.objects());
  return status;
}

}  // namespace rota::cli
