// `scontrol show job` and `show step`.

#include "cli/live_steps.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "compat/control/commands.h"
#include "compat/control/job_record.h"
#include "compat/job_facts.h"
#include "compat/slurm_words.h"
#include "model/host_list.h"

namespace rota::compat::control {
namespace {

int report_unknown_job(const Manner& manner, client::Connection& cluster, const JobRef& ref) {
  const Result<JobView> whole = cluster.find({ref.id});
  if (whole && ref.tasks && !has_ended(whole->job.state))
    return report_absent(manner, "Job", format_job_ref(ref));
  report_failure(manner, "slurm_load_jobs error: Invalid job id specified");
  if (!whole || ref.tasks) return 1;
  return report_failure(
      manner, compose("scontrol: the job has ended; `rota show {0}` and `sacct -j {0}` have it",
                      number(ref.id)));
}

std::vector<Record> step_records(const JobView& view, const std::vector<StepRecord>& steps,
                                 std::string_view wanted) {
  const Job& job = view.job;
  std::vector<Record> records;
  const auto add = [&](const std::string& id, const StepRecord& step, std::size_t nodes) {
    if (!wanted.empty() && id != wanted) return;
    Record& record = records.emplace_back();
    record.add("StepId={}.{} UserId={} StartTime={} TimeLimit=UNLIMITED", job_label(job), id,
               number(job.owner.uid), slurm_time(step.start));
    record.add("State=RUNNING Partition={} NodeList={}", job.spec->queue, step.nodes);
    record.add("Nodes={} CPUs={} Tasks={} Name={} Network=(null)", nodes, step.cpus, step.tasks,
               step.name);
    const Tres tres{.cpus = step.cpus, .nodes = static_cast<std::int64_t>(nodes)};
    record.add("TRES={}", step.cpus == 0 ? "(null)" : slurm_tres(tres));
    record.add("ResvPorts=(null)");
    record.add("CPUFreqReq=Default");
    record.add("SrunHost:Pid=(null):0");
  };
  if (!job.spec->interactive && job.start && !view.node_names.empty())
    add("batch", {.name = "batch", .start = *job.start, .nodes = view.node_names[0], .tasks = 1},
        1);
  for (const StepRecord& step : steps) {
    if (step.end) continue;
    add(std::to_string(step.number), step,
        parse_host_list(step.nodes).value_or(std::vector<std::string>{}).size());
  }
  return records;
}

}  // namespace

int show_jobs(const Manner& manner, const std::string& name) {
  const Time now = wall_clock();
  JobQuery query{.ended = true, .ended_since = now - kEndedJobsShown};
  if (!name.empty()) {
    const Result<JobRef> ref = parse_job_ref(name);
    if (!ref) return report_failure(manner, "scontrol_print_job error: Invalid job id specified");
    query.filter.refs = {*ref};
  }
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report_call(manner, "slurm_load_jobs", cluster.error());
  bool any = false;
  const Result<void> scanned = cluster->scan(query, [&](const JobView& view) {
    if (!cli::is_queue_row(view, query.filter)) return;
    job_record(view, manner.details, now).print(manner.one_line);
    any = true;
  });
  if (!scanned) return report_call(manner, "slurm_load_jobs", scanned.error());
  if (any) return 0;
  if (!name.empty()) return report_unknown_job(manner, *cluster, query.filter.refs.front());
  if (!manner.quiet) cli::print_line("No jobs in the system");
  return 0;
}

int show_steps(const Manner& manner, const std::string& name) {
  constexpr std::string_view kCall = "slurm_get_job_steps";
  const std::size_t dot = name.find('.');
  const std::string wanted = dot == std::string::npos ? "" : name.substr(dot + 1);
  JobQuery query{.filter = {.states = {JobState::Running}, .mine = name.empty()}};
  if (!name.empty()) {
    const Result<JobRef> ref = parse_job_ref(name.substr(0, dot));
    if (!ref) return report_job(manner, name, {ref.error().message, ErrorKind::NotFound});
    query.filter.refs = {*ref};
  }
  Result<client::Connection> cluster = client::Connection::open();
  const Result<std::vector<JobView>> jobs = cluster ? cluster->list(query) : pass_on(cluster);
  if (!jobs) return report_call(manner, kCall, jobs.error());
  bool any = false;
  for (const JobView& view : *jobs) {
    if (view.job.array) continue;
    const Result<cli::LiveSteps> live = cli::live_steps(*cluster, view);
    if (!live) return report_call(manner, kCall, live.error());
    for (const Record& record : step_records(view, live->steps, wanted)) {
      record.print(manner.one_line);
      any = true;
    }
  }
  if (any) return 0;
  if (!name.empty()) return report_absent(manner, "Job step", name);
  if (!manner.quiet) cli::print_line("No job steps in the system");
  return 0;
}

}  // namespace rota::compat::control
