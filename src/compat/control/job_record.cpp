#include "compat/control/job_record.h"

#include <algorithm>
#include <array>

#include "cli/job_text.h"
#include "cli/selection.h"
#include "client/option_values.h"
#include "compat/job_facts.h"
#include "compat/slurm_words.h"
#include "model/host_list.h"
#include "model/text.h"

namespace rota::compat::control {
namespace {

std::string array_words(const JobView& view) {
  const Job& job = view.job;
  if (!job.array && !job.task) return "";
  const std::uint32_t throttle = job.spec->array ? job.spec->array->max_running : 0;
  return compose("ArrayJobId={} ArrayTaskId={} {}", number(job.payload_id()),
                 job.task ? std::to_string(job.task->index) : cli::row_tasks(view),
                 throttle == 0 ? "" : compose("ArrayTaskThrottle={} ", throttle));
}

std::string state_words(const JobView& view) {
  return compose("JobState={} Reason={}", upper_case(state_name(cli::row_state(view))),
                 slurm_reason(view));
}

std::string run_time(const JobView& view, Time now) {
  return slurm_clock(has_run(view) ? cli::elapsed(view.job, now) : Duration{});
}

std::string span_words(const JobView& view) {
  return compose("StartTime={} EndTime={}", slurm_time(start_time(view)),
                 slurm_time(end_time(view)));
}

void add_node_list(Record& record, const JobView& view) {
  record.add("NodeList={}", has_run(view) ? format_host_list(view.node_names) : "");
  if (has_run(view) && !view.node_names.empty()) record.add("BatchHost={}", view.node_names[0]);
}

void add_public_part(Record& record, const JobView& view, Time now) {
  record.add("{}", state_words(view));
  record.add("RunTime={}", run_time(view, now));
  record.add("SubmitTime={}", slurm_time(view.job.submitted));
  record.add("{}", span_words(view));
  record.add("Partition={}", view.job.spec->queue);
  add_node_list(record, view);
}

void add_standing(Record& record, const JobView& view, bool details) {
  const Job& job = view.job;
  const JobSpec& spec = *job.spec;
  record.add("Priority={} Nice={} Account={} QOS={}", slurm_priority(job),
             -std::int64_t{spec.priority}, or_null(spec.project),
             or_null(annotation_of(spec, "qos")));
  record.add("{} Dependency={}", state_words(view), or_null(slurm_dependency(job)));
  record.add("Requeue={:d} Restarts={} BatchFlag={:d} Reboot=0 ExitCode={}", spec.requeue,
             number(job.attempt), !spec.interactive, exit_text(script_exit(job)));
  if (details) record.add("DerivedExitCode={}", exit_text(derived_exit(job)));
}

void add_times(Record& record, const JobView& view, Time now) {
  const Job& job = view.job;
  const std::string eligible = slurm_time(eligible_time(job));
  record.add("RunTime={} TimeLimit={} TimeMin=N/A", run_time(view, now),
             slurm_clock(job.spec->limit.value_or(Duration{})));
  record.add("SubmitTime={} EligibleTime={}", slurm_time(job.submitted), eligible);
  record.add("AccrueTime={}", eligible);
  record.add("{} Deadline=N/A", span_words(view));
  record.add("SuspendTime=None SecsPreSuspend=0 LastSchedEval={} Scheduler=Main",
             slurm_time(has_run(view) ? job.start : job.promised_at.value_or(job.submitted)));
}

// Nodes that have the same are told together. Which CPUs they are, only each node knows.
void add_shares(Record& record, const JobView& view) {
  const Shape& shape = view.job.spec->shape;
  const auto devices = static_cast<std::uint32_t>(tres_of(view).devices);
  record.add("JOB_GRES={}", devices == 0 ? "(null)" : devices_text(shape, devices));
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  for (std::size_t i = 0; i < std::min(view.job.nodes.size(), view.node_names.size()); ++i) {
    const NodeShare& share = view.job.nodes[i];
    IndexSet indices;
    for (const std::uint32_t index : share.gpu_indices) indices.insert(index);
    const auto count = static_cast<std::uint32_t>(indices.size());
    const std::string text = compose(
        "CPU_IDs={} Mem={} GRES={}",
        share.resources.cpus > 1 ? compose("0-{}", share.resources.cpus - 1) : "0",
        share.resources.memory,
        count == 0 ? "" : compose("{}(IDX:{})", devices_text(shape, count), indices.text()));
    if (groups.empty() || groups.back().first != text) groups.push_back({text, {}});
    groups.back().second.push_back(view.node_names[i]);
  }
  for (const auto& [text, names] : groups)
    record.add("  Nodes={} {}", format_host_list(names), text);
}

void add_size(Record& record, const JobView& view, bool details) {
  const Job& job = view.job;
  const Shape& shape = job.spec->shape;
  const std::uint32_t cpus_per_task = shape.cpus_per_task.value_or(1);
  const bool is_range = !has_run(view) && shape.min_nodes && shape.max_nodes > shape.min_nodes;
  record.add("NumNodes={} NumCPUs={} NumTasks={} CPUs/Task={} ReqB:S:C:T=0:0:*:*",
             is_range ? compose("{}-{}", *shape.min_nodes, *shape.max_nodes)
                      : std::to_string(view.node_count),
             view.cpu_count, task_count(view), cpus_per_task);
  record.add("TRES={}", slurm_tres(tres_of(view)));
  record.add("Socks/Node=* NtasksPerN:B:S:C={}:0:*:* CoreSpec=*", shape.tasks_per_node.value_or(0));
  if (details && has_run(view)) add_shares(record, view);
  const Mebibytes per_cpu = shape.memory_per_cpu.value_or(job.default_memory_per_cpu);
  record.add("MinCPUsNode={} MinMemory{}={} MinTmpDiskNode={}",
             std::uint64_t{cpus_per_task} * shape.tasks_per_node.value_or(1),
             shape.memory_per_node || per_cpu == 0 ? "Node" : "CPU",
             slurm_size(shape.memory_per_node.value_or(per_cpu)),
             slurm_size(shape.scratch_per_node));
  record.add("Features={} DelayBoot=00:00:00", or_null(client::format_constraint(shape.features)));
  record.add("OverSubscribe={} Contiguous=0 Licenses={} Network={}", sharing_word(shape),
             or_null(client::format_licenses(shape.licenses)), or_null(shape.network));
}

void add_files(Record& record, const JobView& view) {
  const JobSpec& spec = *view.job.spec;
  // As in Slurm, a script from stdin or from --wrap has no path to show.
  const bool named = spec.command.starts_with('/') || spec.interactive;
  record.add("Command={}", named ? or_null(spec.command) : "(null)");
  record.add("WorkDir={}", spec.directory);
  if (!spec.comment.empty()) record.add("Comment={} ", spec.comment);
  if (spec.interactive) return;
  const std::string input = cli::stream_path(view, cli::Stream::Input);
  record.add("StdErr={}", cli::stream_path(view, cli::Stream::Error));
  record.add("StdIn={}", input.empty() ? "/dev/null" : input);
  record.add("StdOut={}", cli::stream_path(view, cli::Stream::Output));
}

void add_extras(Record& record, const Job& job) {
  const Shape& shape = job.spec->shape;
  for (const auto& [unit, count] : {std::pair{"Job", shape.gpus_to_spread},
                                    {"Node", shape.gpus_per_node},
                                    {"Task", shape.gpus_per_task}}) {
    if (count != 0) record.add("TresPer{}=gres:{}", unit, devices_text(shape, count));
  }
  const NoticeWishes& wishes = job.spec->notices;
  if (!wishes.mail) return;
  constexpr std::array<std::string_view, 4> kByOccasion{"BEGIN", "END", "FAIL", "REQUEUE"};
  std::vector<std::string> types;
  for (std::size_t i = 0; i < kByOccasion.size(); ++i) {
    if (std::ranges::count(wishes.occasions, static_cast<Occasion>(i)) != 0)
      types.emplace_back(kByOccasion.at(i));
  }
  if (wishes.each_task) types.emplace_back("ARRAY_TASKS");
  record.add("MailUser={} MailType={}", wishes.address.empty() ? job.owner.name : wishes.address,
             join(types, ","));
}

}  // namespace

Record job_record(const JobView& view, bool details, Time now) {
  const Job& job = view.job;
  const JobSpec& spec = *job.spec;
  Record record;
  record.add("JobId={} {}JobName={}", number(job.id), array_words(view), spec.name);
  record.add("UserId={}({}) GroupId={}({}) MCS_label=N/A", job.owner.name, number(job.owner.uid),
             group_name(job.owner.gid), job.owner.gid);
  if (view.redacted) {
    add_public_part(record, view, now);
  } else {
    add_standing(record, view, details);
    add_times(record, view, now);
    record.add("Partition={} AllocNode:Sid={}:0", spec.queue, spec.submit_host);
    record.add("ReqNodeList={} ExcNodeList={}", or_null(format_host_list(spec.shape.named_nodes)),
               or_null(format_host_list(spec.shape.excluded_nodes)));
    add_node_list(record, view);
    add_size(record, view, details);
    if (!spec.reservation.empty()) record.add("Reservation={}", spec.reservation);
    add_files(record, view);
    record.add("Power=");
    add_extras(record, job);
  }
  record.add("");
  return record;
}

}  // namespace rota::compat::control
