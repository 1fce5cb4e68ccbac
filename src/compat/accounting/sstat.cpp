#include <algorithm>

#include "cli/live_steps.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "compat/accounting/commands.h"
#include "compat/accounting/entry.h"
#include "compat/slurm_line.h"
#include "compat/step_refs.h"
#include "model/text.h"

namespace rota::compat::accounting {
namespace {

constexpr std::string_view kSstatFields =
    "JobID,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,MaxRSSTask,AveRSS,"
    "MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks,"
    "AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,ReqCPUFreqGov,ConsumedEnergy,MaxDiskRead,"
    "MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,"
    "AveDiskWrite,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMaxTask,"
    "TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot,TRESUsageOutAve,"
    "TRESUsageOutMax,TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutMin,TRESUsageOutMinNode,"
    "TRESUsageOutMinTask,TRESUsageOutTot";

struct SstatOptions {
  Circumstances circumstances{.now = wall_clock()};
  TableStyle style;
  std::vector<JobOrStep> refs;
  std::vector<std::string> fields;
  bool all_steps = false;
  bool by_node = false;
  bool lists_fields = false;
};

client::Command sstat_command(SstatOptions& options) {
  using client::set_flag;
  const auto jobs = [&options](std::string_view list) { return add_step_refs(list, options.refs); };
  std::vector<client::Option> own{
      {"jobs", 'j', "JOBS", "these jobs or steps, such as 7,8.0,9.batch", jobs},
      {"allsteps", 'a', "", "every running step, not only the first", set_flag(options.all_steps)},
      {"format", 'o', "FIELDS", "these fields, such as JobID,MaxRSS,AveCPU",
       client::add_words(options.fields)},
      {"fields", 0, "FIELDS", "", client::add_words(options.fields)},
      {"helpformat", 'e', "", "list the fields", set_flag(options.lists_fields)},
      {"pidformat", 'i', "", "a row for each node, with its processes", set_flag(options.by_node)},
      {"noconvert", 0, "", "", set_flag(options.circumstances.units.unconverted)},
      client::ignored_option("verbose", 'v')};
  return {.name = "sstat",
          .usage = "[OPTIONS] [JOB[.STEP]...]",
          .summary = "Shows what the running steps of your jobs have used, in Slurm's layout.",
          .options = with_common_options(with_style_options(std::move(own), options.style)),
          .foreign = true};
}

// A job's id alone means its first running step, or else its script.
std::vector<StepRecord> chosen_steps(const Entry& job, std::vector<StepRecord> steps,
                                     std::optional<std::uint32_t> wanted, bool all) {
  if (std::optional<StepRecord> batch = batch_step(job)) {
    steps.insert(all ? steps.begin() : steps.end(), std::move(*batch));
  }
  std::erase_if(steps, [wanted](const StepRecord& step) {
    return step.end || step.number != wanted.value_or(step.number);
  });
  if (!all && steps.size() > 1) steps.resize(1);
  return steps;
}

void add_samples(Entry& entry, const cli::NodeSurvey& survey) {
  for (const launch::TaskSample& task : survey.answer.tasks) {
    if (task.step.value_or(kBatchStep) != entry.step->number) continue;
    if (!entry.measures) entry.measures.emplace();
    entry.measures->add_task(task.usage, survey.node, task.rank);
    for (const std::int32_t process : task.processes) {
      entry.processes += compose("{}{}", entry.processes.empty() ? "" : ",", process);
    }
  }
}

std::string rows_by_node(const Report<Entry>& report, const Entry& job, StepRecord step,
                         const cli::LiveSteps& live) {
  std::string rows;
  for (const cli::NodeSurvey& survey : live.nodes) {
    step.nodes = survey.node;
    Entry entry = step_entry(job, step);
    add_samples(entry, survey);
    if (entry.measures) report.append(entry, rows);
  }
  return rows;
}

std::string row_of_step(const Report<Entry>& report, const Entry& job, const StepRecord& step,
                        const cli::LiveSteps& live) {
  Entry entry = step_entry(job, step);
  for (const cli::NodeSurvey& survey : live.nodes) add_samples(entry, survey);
  std::string row;
  report.append(entry, row);
  return row;
}

// Whether it had such a step.
Result<bool> print_steps(client::Connection& cluster, const JobView& view, const JobOrStep& ref,
                         const Report<Entry>& report, const SstatOptions& options) {
  if (view.redacted) return Failure{cli::belongs_to_another(view, "look at its processes")};
  const Result<cli::LiveSteps> live = cli::live_steps(cluster, view, true);
  if (!live) return pass_on(live);
  const Entry job = job_entry(options.circumstances, view, std::to_string(number(view.job.id)));
  const auto steps = chosen_steps(job, live->steps, ref.step, options.all_steps);
  for (const StepRecord& step : steps) {
    cli::print(options.by_node ? rows_by_node(report, job, step, *live)
                               : row_of_step(report, job, step, *live));
  }
  return !steps.empty();
}

int print_job(client::Connection& cluster, const JobOrStep& ref, const Report<Entry>& report,
              const SstatOptions& options) {
  const Result<std::vector<JobView>> views =
      cluster.list({.filter = {.refs = {ref.job}, .states = {JobState::Running}}});
  if (!views) return report_as("sstat", views.error().message);
  bool found = false;
  for (const JobView& view : *views) {
    if (view.job.array) continue;
    const Result<bool> printed = print_steps(cluster, view, ref, report, options);
    if (!printed) return report_as("sstat", printed.error().message);
    found = found || *printed;
  }
  if (found) return 0;
  // Scripts poll until the job is over, and Slurm takes that for no failure.
  return report_as("sstat", compose("No steps running for job {}", format_job_ref(ref.job)), 0);
}

}  // namespace

int sstat(const std::vector<std::string>& arguments) {
  SstatOptions options;
  const client::Command command = sstat_command(options);
  const auto line = read_slurm_line(command, arguments, 1);
  if (!line) return line.error();
  if (options.lists_fields) {
    print_field_names(headings_of(sstat_fields()));
    return 0;
  }
  for (const std::string& word : line->operands) {
    const Result<void> added = add_step_refs(word, options.refs);
    if (!added) return report_as("sstat", added.error().message);
  }
  if (options.refs.empty()) {
    return report_as("sstat", "You didn't give me any jobs to stat; name one, as in `sstat -j 7`");
  }
  if (options.fields.empty()) {
    options.fields = words_of(options.by_node ? "JobID,Nodelist,Pids" : kSstatFields);
  }
  const auto report = Report<Entry>::choose(options.fields, sstat_fields(), options.style);
  if (!report) return report_as("sstat", report.error().message);
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report_as("sstat", cluster.error().message);
  report->print_header();
  int status = 0;
  for (const JobOrStep& ref : options.refs) {
    status = std::max(status, print_job(*cluster, ref, *report, options));
  }
  return status;
}

}  // namespace rota::compat::accounting
