// The fields of sacct and sstat that describe a job or a step.
#include <algorithm>

#include "cli/job_text.h"
#include "client/option_values.h"
#include "client/paths.h"
#include "compat/accounting/entry.h"
#include "compat/job_facts.h"
#include "compat/slurm_words.h"
#include "compat/step_refs.h"
#include "model/host_list.h"
#include "model/limits.h"
#include "model/text.h"

namespace rota::compat::accounting {
namespace {

using Fields = std::vector<Field<Entry>>;
using std::to_string;

bool is_job(const Entry& row) { return row.step == nullptr; }
bool is_step(const Entry& row) { return row.step != nullptr; }
bool shows_request(const Entry& row) { return is_job(row) && !row.view->redacted; }

std::string step_suffix(const Entry& row) {
  return is_job(row) ? "" : "." + step_word(row.step->number);
}

std::string id_text(const Entry& row) { return row.label + step_suffix(row); }
std::string raw_id(const Entry& row) { return to_string(number(row.job().id)) + step_suffix(row); }
std::string step_tasks(const Entry& row) { return to_string(row.step->tasks); }
std::string zero_text(const Entry& /*row*/) { return "0"; }
std::string unknown_text(const Entry& /*row*/) { return "Unknown"; }

std::string node_list(const Entry& row) {
  if (is_step(row) && !row.step->nodes.empty()) return row.step->nodes;
  return row.view->node_names.empty() ? "None assigned" : format_host_list(row.view->node_names);
}

std::int64_t cpus_of(const Entry& row) {
  return is_job(row) ? row.view->cpu_count : row.step->cpus;
}

std::int64_t nodes_of(const Entry& row) {
  if (is_job(row) || row.step->nodes.empty()) return row.view->node_count;
  return std::ssize(parse_host_list(row.step->nodes).value_or(std::vector<std::string>{}));
}

std::string cpu_count(const Entry& row) { return to_string(cpus_of(row)); }
std::string node_count(const Entry& row) { return to_string(nodes_of(row)); }

std::string held_tres(const Entry& row) {
  if (row.job().nodes.empty()) return {};
  Tres tres = tres_of(*row.view);
  if (is_step(row)) {
    // A step is not fenced off from the rest of what its job has on its nodes.
    const std::int64_t nodes = nodes_of(row);
    tres = {cpus_of(row),
            tres.memory * nodes / tres.nodes,
            nodes,
            0,
            tres.devices * nodes / tres.nodes,
            tres.device_kind};
  }
  return tres_text(tres, row.units());
}

Tres asked_for(const Entry& row) {
  const Shape& shape = row.spec().shape;
  Tres tres = tres_of(*row.view);
  if (shape.sharing == Sharing::PartNode || row.job().nodes.empty()) return tres;
  tres.billing = tres.cpus = task_count(*row.view) * shape.cpus_per_task.value_or(1);
  if (shape.memory_per_node > 0) tres.memory = *shape.memory_per_node * tres.nodes;
  if (shape.memory_per_cpu > 0) tres.memory = *shape.memory_per_cpu * tres.cpus;
  return tres;
}

std::string asked_cpus(const Entry& row) {
  return to_string(is_job(row) ? asked_for(row).cpus : cpus_of(row));
}

std::string steps_exit(const Entry& row) { return exit_text(derived_exit(row.job())); }

const Usage& usage_of(const Entry& row) { return is_job(row) ? row.job().usage : row.step->usage; }

std::string total_cpu(const Entry& row) {
  return cpu_time_text(usage_of(row).user_cpu + usage_of(row).system_cpu);
}

std::optional<Time> eligible_at(const Entry& row) {
  if (is_step(row)) return row.start;
  return row.job().eligible ? row.job().eligible : row.start;
}

Duration waited(const Entry& row) {
  const Time until = row.start.value_or(row.end.value_or(row.circumstances->now));
  const Duration time = until - std::min(until, eligible_at(row).value_or(until));
  return std::chrono::floor<std::chrono::seconds>(time);
}

std::string wait_text(const Entry& row) { return total_time_text(waited(row)); }
std::string cpu_wait(const Entry& row) { return total_time_text(waited(row) * cpus_of(row)); }
std::string raw_cpu_wait(const Entry& row) {
  return to_string(seconds_in(waited(row)) * cpus_of(row));
}

std::string limit_in_minutes(const Entry& row) {
  const Duration limit = row.spec().limit.value_or(kMaxDuration);
  if (limit >= kMaxDuration) return "UNLIMITED";
  return to_string(std::chrono::ceil<std::chrono::minutes>(limit).count());
}

template <cli::Stream Which, std::string JobSpec::*Pattern>
std::string stream_text(const Entry& row) {
  const std::string& pattern = row.spec().*Pattern;
  if (pattern.empty()) return Which == cli::Stream::Input ? "/dev/null" : "";
  return row.circumstances->expand_patterns ? cli::stream_path(*row.view, Which)
                                            : client::absolute_path(row.spec().directory, pattern);
}

Fields fields_of_all() {
  return {
      {{"Account", 10}, [](const Entry& row) { return row.spec().project; }},
      {{"AllocCPUS", 10, Fit::Whole}, cpu_count},
      {{"AllocNodes", 10},
       [](const Entry& row) { return to_string(row.job().nodes.empty() ? 0 : nodes_of(row)); }},
      {{"AllocTRES", 10}, held_tres},
      {{"Cluster", 10}, [](const Entry& row) { return row.circumstances->cluster; }},
      {{"CPUTime", 10, Fit::Whole},
       [](const Entry& row) { return total_time_text(row.elapsed() * cpus_of(row)); }},
      {{"CPUTimeRAW", 10, Fit::Whole},
       [](const Entry& row) { return to_string(seconds_in(row.elapsed()) * cpus_of(row)); }},
      {{"Elapsed", 10, Fit::Whole},
       [](const Entry& row) { return total_time_text(row.elapsed()); }},
      {{"ElapsedRaw", 10, Fit::Whole},
       [](const Entry& row) { return to_string(seconds_in(row.elapsed())); }},
      {{"Eligible", 19, Fit::Cut}, [](const Entry& row) { return slurm_time(eligible_at(row)); }},
      {{"End", 19, Fit::Cut}, [](const Entry& row) { return slurm_time(row.end); }},
      {{"ExitCode", 8}, [](const Entry& row) { return exit_text(exit_of(row)); }},
      {{"JobID", -12}, id_text},
      {{"JobIDRaw", -12}, raw_id},
      {{"JobName", 10},
       [](const Entry& row) { return is_job(row) ? row.spec().name : row.step->name; }},
      {{"Layout", 9}, unknown_text, is_step},
      {{"NCPUS", 10, Fit::Whole}, cpu_count},
      {{"NNodes", 8, Fit::Whole}, node_count},
      {{"NodeList", 15}, node_list},
      {{"NTasks", 8, Fit::Whole}, step_tasks, is_step},
      {{"ReqCPUS", 8, Fit::Whole}, asked_cpus},
      {{"ReqNodes", 8}, node_count},
      {{"Start", 19, Fit::Cut},
       [](const Entry& row) { return slurm_time(row.start, row.end ? "None" : "Unknown"); }},
      {{"State", 10}, state_text},
      {{"Submit", 19, Fit::Cut},
       [](const Entry& row) {
         return slurm_time(is_job(row) ? row.job().submitted : row.step->start);
       }},
      {{"Suspended", 10, Fit::Whole}, [](const Entry& /*row*/) { return total_time_text({}); }},
      {{"SystemCPU", 10}, [](const Entry& row) { return cpu_time_text(usage_of(row).system_cpu); }},
      {{"TotalCPU", 10}, total_cpu},
      {{"UserCPU", 10}, [](const Entry& row) { return cpu_time_text(usage_of(row).user_cpu); }}};
}

Fields fields_of_jobs() {
  return {{{"DerivedExitCode", 15}, steps_exit},
          {{"GID", 6, Fit::Whole}, [](const Entry& row) { return to_string(row.job().owner.gid); }},
          {{"Group", 9}, [](const Entry& row) { return group_name(row.job().owner.gid); }},
          {{"Partition", 10}, [](const Entry& row) { return row.spec().queue; }},
          {{"Planned", 10, Fit::Whole}, wait_text},
          {{"PlannedCPU", 10, Fit::Whole}, cpu_wait},
          {{"PlannedCPURAW", 13, Fit::Whole}, raw_cpu_wait},
          {{"Reason", 22}, [](const Entry& row) { return std::string{wait_reason(*row.view)}; }},
          {{"Reserved", 10, Fit::Whole}, wait_text},
          {{"Restarts", 8, Fit::Whole},
           [](const Entry& row) { return to_string(number(row.job().attempt)); }},
          {{"ResvCPU", 10, Fit::Whole}, cpu_wait},
          {{"ResvCPURAW", 10, Fit::Whole}, raw_cpu_wait},
          {{"UID", 6, Fit::Whole},
           [](const Entry& row) { return to_string(number(row.job().owner.uid)); }},
          {{"User", 9}, [](const Entry& row) { return row.job().owner.name; }}};
}

Fields fields_of_requests() {
  return {
      {{"Comment", 14}, [](const Entry& row) { return row.spec().comment; }},
      {{"Constraints", 19},
       [](const Entry& row) { return client::format_constraint(row.spec().shape.features); }},
      {{"Exclusive", 9},
       [](const Entry& row) -> std::string {
         return row.spec().shape.sharing == Sharing::Exclusive ? "NODE" : "NO";
       }},
      {{"Extra", 14}, [](const Entry& row) { return annotation_of(row.spec(), "extra"); }},
      {{"Licenses", 10},
       [](const Entry& row) { return client::format_licenses(row.spec().shape.licenses); }},
      {{"OverSubscribe", 13}, [](const Entry& row) { return sharing_word(row.spec().shape); }},
      {{"Priority", 10, Fit::Whole},
       [](const Entry& row) { return to_string(slurm_priority(row.job())); }},
      {{"QOS", 10}, [](const Entry& row) { return qos_of(row.spec()); }},
      {{"QOSREQ", 10}, [](const Entry& row) { return annotation_of(row.spec(), "qos"); }},
      {{"ReqMem", 10},
       [](const Entry& row) { return granted_size(asked_for(row).memory, row.units()); }},
      {{"ReqReservation", 20}, [](const Entry& row) { return row.spec().reservation; }},
      {{"ReqTRES", 10}, [](const Entry& row) { return tres_text(asked_for(row), row.units()); }},
      {{"Reservation", 20}, [](const Entry& row) { return row.spec().reservation; }},
      {{"StdErr", 20}, stream_text<cli::Stream::Error, &JobSpec::error>},
      {{"StdIn", 20}, stream_text<cli::Stream::Input, &JobSpec::input>},
      {{"StdOut", 20}, stream_text<cli::Stream::Output, &JobSpec::output>},
      {{"SubmitLine", 20}, [](const Entry& row) { return row.spec().command; }},
      {{"Timelimit", 10},
       [](const Entry& row) { return slurm_clock(row.spec().limit.value_or(kMaxDuration)); }},
      {{"TimelimitRaw", 10}, limit_in_minutes},
      {{"WCKey", 10}, [](const Entry& row) { return annotation_of(row.spec(), "wckey"); }},
      {{"WorkDir", 20}, [](const Entry& row) { return row.spec().directory; }}};
}

Fields unrecorded_fields() {
  return {{{"AdminComment", 15}},
          {{"AssocID", 7}, zero_text},
          {{"AveDiskRead", 14}},
          {{"AveDiskWrite", 14}},
          {{"BlockID", 16}},
          {{"Container", 19}},
          {{"DBIndex", -21}},
          {{"FailedNode", 8}},
          {{"Flags", 19}},
          {{"McsLabel", 12}},
          {{"OriginalSLUID", 14}},
          {{"QOSRAW", 6}},
          {{"ReservationId", 8}},
          {{"SegmentSize", 11}},
          {{"SLUID", 14}},
          {{"SystemComment", 15}},
          {{"WCKeyID", 10}, zero_text, is_job}};
}

// With those that both commands have. An abbreviation means the first that it fits.
Fields completed(Fields fields) {
  for (const Field<Entry>& field : measure_fields()) fields.push_back(field);
  fields.insert(fields.end(), {{{"ConsumedEnergy", 14}, zero_text},
                               {{"ConsumedEnergyRaw", 17}, zero_text},
                               {{"ReqCPUFreq", 10}, unknown_text},
                               {{"ReqCPUFreqGov", 13}, unknown_text},
                               {{"ReqCPUFreqMax", 13}, unknown_text},
                               {{"ReqCPUFreqMin", 13}, unknown_text}});
  std::ranges::sort(fields, {},
                    [](const Field<Entry>& field) { return lower_case(field.heading.name); });
  return fields;
}

}  // namespace

std::vector<Field<Entry>> sacct_fields() {
  Fields fields = fields_of_all();
  const auto add = [&fields](const Fields& more, bool (*applies)(const Entry&)) {
    for (const Field<Entry>& field : more) fields.push_back({field.heading, field.text, applies});
  };
  add(fields_of_jobs(), is_job);
  add(fields_of_requests(), shows_request);
  for (const Field<Entry>& field : unrecorded_fields()) fields.push_back(field);
  return completed(std::move(fields));
}

std::vector<Field<Entry>> sstat_fields() {
  return completed({{{"AveDiskRead", 12}},
                    {{"AveDiskWrite", 12}},
                    {{"JobID", -12}, id_text},
                    {{"Nodelist", 20}, node_list},
                    {{"NTasks", 8, Fit::Whole}, step_tasks},
                    {{"Pids", 20}, [](const Entry& row) { return row.processes; }}});
}

}  // namespace rota::compat::accounting
