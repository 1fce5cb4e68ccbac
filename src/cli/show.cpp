#include "cli/commands.h"
#include "cli/job_report.h"
#include "cli/job_text.h"
#include "cli/output.h"
#include "cli/promise_text.h"
#include "client/site_options.h"
#include "model/bind_text.h"
#include "model/host_list.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::cli {
namespace {

void print_field(std::string_view label, std::string_view value) {
  if (!value.empty()) print_line(compose("  {:<13}{}", label, printable(value)));
}

std::string stamp(std::optional<Time> time) { return time ? local_timestamp(*time, ' ') : ""; }

void print_array(const JobView& view) {
  const Job& job = view.job;
  if (job.task) {
    print_field("Array", compose("task {} of job {}", job.task->index, number(job.task->array)));
    if (job.id != job.task->array) print_field("Own id", std::to_string(number(job.id)));
  }
  if (!job.array || !job.spec->array) return;
  const ArraySpec& array = *job.spec->array;
  print_field("Array",
              array.indices.text() +
                  (array.max_running == 0 ? "" : compose(", {} at a time", array.max_running)));
  print_field("Tasks", compose("{} waiting, {} running, {} completed", view.waiting_tasks.size(),
                               view.running_tasks, job.array->completed));
  print_field("Failed", job.array->failed.text());
  print_field("Dropped", job.array->dropped.text());
}

void print_setup(const JobSpec& spec) {
  print_field("Before job", spec.before_hook);
  print_field("After job", spec.after_hook);
  if (spec.no_shared_files) print_field("Files", "not shared; the output is carried back");
  print_field("Stage in", join(spec.stage_in, ", "));
  print_field("Stage out", join(spec.stage_out, ", "));
  for (const BindMount& bind : spec.binds) print_field("Bind", format_bind(bind));
  if (!spec.root.empty()) print_field("Root", spec.root);
  if (spec.sealed) print_field("Sealed", "it runs as a pseudo-user");
}

void print_request(const JobView& view) {
  const JobSpec& spec = *view.job.spec;
  print_field("Name", spec.name);
  print_field("State", state_name(view.job.state));
  print_field("User", view.job.owner.name);
  print_field("Queue", spec.queue);
  if (view.redacted) {
    print_field("Request", "private; only its owner and admins see it");
    return;
  }
  print_field("Project", spec.project);
  print_field("Reservation", spec.reservation);
  print_field("Application", spec.application);
  if (!view.priority.empty()) {
    print_field("Priority", priority_sum(view));
  } else if (spec.priority != 0) {
    print_field("Priority", std::to_string(spec.priority));
  }
  print_field("Request", compose("{} ({}, {})", shape_options(spec.shape),
                                 counted(view.node_count, "node"), counted(view.cpu_count, "CPU")));
  if (spec.limit) print_field("Time limit", format_duration(*spec.limit));
  if (spec.quantum)
    print_field("Quantum", compose("{}, with {} taken", format_duration(*spec.quantum),
                                   format_duration(view.job.spent)));
  if (spec.checkpoint) print_field("Checkpoint", client::format_checkpoint(*spec.checkpoint));
  if (!view.job.terms.hours.empty()) print_field("Hours", format_week_hours(view.job.terms.hours));
  print_field("Notify", join(client::notice_words(spec.notices), ","));
  print_field("Dependency", format_dependency(spec.dependency));
  print_array(view);
  print_field("Command", spec.command);
  print_field("Comment", spec.comment);
  print_field("Folder", spec.directory);
  print_field("Input", stream_path(view, Stream::Input));
  print_field("Output", stream_path(view, Stream::Output));
  if (!spec.error.empty()) print_field("Errors", stream_path(view, Stream::Error));
  print_setup(spec);
}

void print_usage(const Job& job) {
  print_field("CPU time", duration_cell(job.usage.user_cpu + job.usage.system_cpu));
  print_field("Charged", duration_cell(job.charged));
  const Mebibytes limit = memory_limit(job);
  print_field("Peak memory", size_cell(job.usage.peak_memory_kib) +
                                 (limit == 0 ? "" : " of " + memory_cell(limit)));
  const Mebibytes asked = job.spec->shape.scratch_per_node;
  if (asked == 0 && job.usage.scratch == 0) return;
  print_field("Scratch used",
              memory_cell(job.usage.scratch) + (asked == 0 ? "" : " of " + memory_cell(asked)));
}

void print_progress(const JobView& view, Time now) {
  const Job& job = view.job;
  print_field("Submitted", stamp(job.submitted));
  print_field("From host", job.spec->submit_host);
  print_field("Not before", stamp(job.not_before));
  print_field("Promised", stamp(job.promised));
  if (job.state == JobState::Pending)
    print_field("Expected", stamp(whole_second_up(view.expected)));
  print_field("Started", stamp(job.start));
  print_field("Ended", stamp(job.end));
  print_field("Nodes", format_host_list(view.node_names));
  if (job.start) print_field("Elapsed", duration_cell(elapsed(job, now)));
  if (job.exit) print_field(job.exit->signal != 0 ? "Killed by" : "Exit status", exit_cell(job));
  if (job.start && has_ended(job.state) && !view.redacted) print_usage(job);
}

void print_record(const Job& job) {
  std::string_view label = "Changes";
  for (const StateChange& change : job.changes) {
    print_field(label, compose("{}  {}{}{}", stamp(change.at), state_name(change.state),
                               change.note.empty() ? "" : ": ", change.note));
    label = "";
  }
  for (const WithdrawnPromise& withdrawn : job.withdrawn_promises) {
    print_field("Withdrawn", compose("{}  the promise for {}: {}", stamp(withdrawn.at),
                                     stamp(withdrawn.promised), cause_name(withdrawn.cause)));
  }
  for (const std::string& warning : job.spec->warnings) print_field("Warning", warning);
}

void print_job(const JobView& view) {
  const Time now = wall_clock();
  print_line(status_sentence(view, now));
  print_request(view);
  print_progress(view, now);
  print_record(view.job);
}

}  // namespace

int show(const std::vector<std::string>& arguments) {
  return report_on_jobs(
      "rota show", "Prints everything about a job, an array (812) or one of its tasks (812_3).",
      arguments, [](const JobView& view, bool first) {
        if (!first) print_line("");
        print_job(view);
      });
}

}  // namespace rota::cli
