#include "cli/commands.h"
#include "cli/job_output.h"
#include "cli/job_text.h"
#include "cli/json.h"
#include "cli/log_part.h"
#include "cli/output.h"
#include "cli/selection.h"

namespace rota::cli {
namespace {

struct LogOptions {
  bool follow = false;
  bool errors = false;
  bool json = false;
  std::optional<std::int64_t> offset;
};

class LogPrinter {
 public:
  LogPrinter(client::Connection& cluster, LogOptions options)
      : options_(options),
        stream_(options.errors ? Stream::Error : Stream::Output),
        output_(cluster, stream_, [this](std::string_view text) {
          options_.json ? void(text_ += text) : print(text);
        }) {}

  Result<void> print_job(const JobRef& ref, JobView view) {
    const Result<JobView> last = output_.read(ref, std::move(view), options_.follow);
    if (!last) return pass_on(last);
    if (options_.json)
      objects_.push_back(log_json(*last, stream_path(*last, stream_), std::exchange(text_, {})));
    return {};
  }

  const std::vector<std::string>& objects() const { return objects_; }

 private:
  LogOptions options_;
  Stream stream_;
  JobOutput output_;  // Shared by an array's tasks, so that a file that they share is printed once.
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
                   client::set_flag(options.errors)},
                  client::added_in(
                      2, {"offset", 0, "BYTES", "print up to 1 MiB from there; -N is from the end",
                          client::set_parsed(options.offset, parse_log_offset)})}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const Result<JobRef> ref = required_job(command, line->operands);
  if (!ref) return report(ref.error(), kBadUsage);
  if (options.offset && options.follow)
    return report({"use --offset or --follow, not both"}, kBadUsage);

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
  if (options.offset) {
    return print_log_part(*view, options.errors ? Stream::Error : Stream::Output, *options.offset,
                          options.json);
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
