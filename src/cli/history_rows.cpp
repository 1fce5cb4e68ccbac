#include "cli/history_rows.h"

#include "cli/csv.h"
#include "cli/job_text.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "model/host_list.h"
#include "model/time_text.h"

namespace rota::cli {
namespace {

constexpr std::string_view kHistoryCsvHeadings =
    "id,label,name,user,project,queue,state,exit_code,requeues,submit,eligible,promised,start,end,"
    "wait_seconds,elapsed_seconds,request,limit_seconds,node_count,cpu_count,memory_limit_bytes,"
    "cpu_seconds,peak_memory_bytes,charged_cpu_seconds,efficiency,nodes\n";

std::vector<Table::Column> history_columns(bool wide) {
  constexpr Table::Align kRight = Table::kRight;
  if (!wide) {
    return {{"JOB"},
            {"NAME"},
            {"USER"},
            {"STATE"},
            {"EXIT", kRight},
            {"PROMISED"},
            {"STARTED"},
            {"ELAPSED", kRight},
            {"CPU TIME", kRight},
            {"PEAK MEMORY", kRight},
            {"NODES"}};
  }
  return {{"JOB"},
          {"NAME"},
          {"USER"},
          {"PROJECT"},
          {"QUEUE"},
          {"STATE"},
          {"EXIT", kRight},
          {"ELIGIBLE"},
          {"WAIT", kRight},
          {"LIMIT", kRight},
          {"ELAPSED", kRight},
          {"CPUS", kRight},
          {"CPU TIME", kRight},
          {"CHARGED", kRight},
          {"EFFICIENCY", kRight},
          {"MEMORY", kRight},
          {"PEAK MEMORY", kRight},
          {"NODES"}};
}

std::string peak_cell(const Job& job) {
  const std::string peak = size_cell(job.usage.peak_memory_kib);
  return job.state == JobState::OutOfMemory ? compose("{}/{}", peak, memory_cell(memory_limit(job)))
                                            : peak;
}

// An ended array's row stands for its dropped tasks, which never ran.
void keep_only_dropped(JobView& view) {
  Job& job = view.job;
  job.state = row_state(view);
  job.promised = job.promised_at = job.start = std::nullopt;
  job.exit.reset();
  job.usage = {};
  job.charged = {};
}

Duration cpu_time_of(const Job& job) { return job.usage.user_cpu + job.usage.system_cpu; }

bool is_measured(const JobView& view) { return view.job.start && !view.redacted; }

std::optional<Duration> wait_of(const Job& job) {
  if (!job.start || !job.eligible) return std::nullopt;
  return std::max(*job.start - *job.eligible, Duration::zero());
}

template <typename T>
std::optional<T> only_if(bool known, T value) {
  return known ? std::optional{value} : std::nullopt;
}

std::string span_cell(std::optional<Duration> span) { return span ? duration_cell(*span) : "-"; }

}  // namespace

std::optional<double> efficiency_of(const JobView& view) {
  const Job& job = view.job;
  if (!is_measured(view) || !has_ended(job.state) || !job.end) return std::nullopt;
  // The usage is the last run's, and the charge that of all runs.
  return share_in(cpu_time_of(job),
                  std::min(job.charged, (*job.end - *job.start) * view.cpu_count));
}

HistoryRows::HistoryRows(ReportFormat format, bool wide, JobFilter filter)
    : format_(format),
      wide_(wide),
      filter_(std::move(filter)),
      table_(history_columns(wide)),
      csv_(kHistoryCsvHeadings) {}

void HistoryRows::add(JobView& view) {
  // An array's tasks have rows of their own, so a sum over the rows counts each job once.
  if (view.job.array && !is_queue_row(view, filter_)) return;
  if (view.job.array && has_ended(view.job.state)) keep_only_dropped(view);
  if (format_ == ReportFormat::AsJson) return objects_.add(job_json(view));
  if (format_ == ReportFormat::AsCsv) return add_to_csv(view);
  wide_ ? add_to_wide_table(view) : add_to_table(view);
  table_.print_if_long();
}

void HistoryRows::finish() {
  if (format_ == ReportFormat::AsJson) return objects_.finish();
  format_ == ReportFormat::AsCsv ? print(csv_) : table_.print();
}

void HistoryRows::add_to_table(const JobView& view) {
  const Job& job = view.job;
  const bool measured = is_measured(view);
  table_.add_row({row_label(view), job.spec->name, job.owner.name, state_name(job.state),
                  exit_cell(job), time_cell(job.promised, now_), time_cell(job.start, now_),
                  job.start ? duration_cell(elapsed(job, now_)) : "-",
                  measured ? duration_cell(cpu_time_of(job)) : "-", measured ? peak_cell(job) : "-",
                  format_host_list(view.node_names)});
}

void HistoryRows::add_to_wide_table(const JobView& view) {
  const Job& job = view.job;
  const JobSpec& spec = *job.spec;
  const bool measured = is_measured(view);
  table_.add_row(
      {row_label(view), spec.name, job.owner.name, spec.project.empty() ? "-" : spec.project,
       spec.queue, state_name(job.state), exit_cell(job), time_cell(job.eligible, now_),
       span_cell(wait_of(job)), spec.limit ? format_duration(*spec.limit) : "-",
       job.start ? duration_cell(elapsed(job, now_)) : "-", count_cell(view, view.cpu_count),
       span_cell(only_if(measured, cpu_time_of(job))),
       span_cell(only_if(!view.redacted, job.charged)), percent_cell(efficiency_of(view)),
       measured ? memory_cell(memory_limit(job)) : "-",
       measured ? size_cell(job.usage.peak_memory_kib) : "-", format_host_list(view.node_names)});
}

void HistoryRows::add_to_csv(const JobView& view) {
  const Job& job = view.job;
  const JobSpec& spec = *job.spec;
  const bool measured = is_measured(view);
  CsvRow row;
  row.integer(number(job.id)).text(row_label(view)).text(spec.name).text(job.owner.name);
  row.text(spec.project).text(spec.queue).text(state_name(job.state));
  row.integer(job.exit ? std::optional{job.exit->shell_status()} : std::nullopt);
  row.integer(number(job.attempt)).time(job.submitted).time(job.eligible).time(job.promised);
  row.time(job.start).time(job.end).seconds(wait_of(job));
  row.seconds(only_if(job.start.has_value(), elapsed(job, now_)));
  row.text(view.redacted ? "" : shape_options(spec.shape)).seconds(spec.limit);
  row.integer(only_if(view.node_count > 0, view.node_count));
  row.integer(only_if(view.cpu_count > 0, view.cpu_count));
  row.integer(only_if(measured, memory_limit(job) * 1024 * 1024));
  row.seconds(only_if(measured, cpu_time_of(job)));
  row.integer(only_if(measured, job.usage.peak_memory_kib * 1024));
  row.seconds(only_if(!view.redacted, job.charged)).decimal(efficiency_of(view), 4);
  csv_.append(row.text(format_host_list(view.node_names)).line()).append("\n");
  if (++csv_rows_ > kRowsHeldBack) print(std::exchange(csv_, {}));
}

}  // namespace rota::cli
