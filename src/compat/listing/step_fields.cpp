#include <algorithm>
#include <array>

#include "compat/listing/fields.h"
#include "compat/slurm_words.h"
#include "compat/step_refs.h"
#include "model/host_list.h"
#include "model/text.h"

namespace rota::compat::listing {
namespace step_fields {
namespace {

using Row = const StepRow&;

const Job& job(Row row) { return row.view->job; }
bool is_script(Row row) { return row.step == nullptr; }

std::string label(Row row) {
  return compose("{}.{}", job_label(job(row)),
                 step_word(is_script(row) ? kBatchStep : row.step->number));
}

Time start(Row row) {
  return is_script(row) ? job(row).start.value_or(row.context->now) : row.step->start;
}

Duration used(Row row) { return std::max(Duration{}, row.context->now - start(row)); }

std::string nodes(Row row) {
  if (is_script(row)) return row.view->node_names.empty() ? "" : row.view->node_names.front();
  return row.step->nodes.empty() ? format_host_list(row.view->node_names) : row.step->nodes;
}

constexpr Field<StepRow> unset(FieldLabel label, std::string_view text = "(null)") {
  return {label, nullptr, nullptr, text};
}

// clang-format off
constexpr auto kFields = std::to_array<Field<StepRow>>({
    {{'i', "StepID", "STEPID"}, label},
    {{'j', "StepName Name", "NAME", kByBytes},
     [](Row row) { return is_script(row) ? "batch" : printable(row.step->name); }},
    {{'P', "Partition", "PARTITION", kByBytes}, [](Row row) { return job(row).spec->queue; }},
    {{'u', "UserName", "USER", kByBytes}, [](Row row) { return job(row).owner.name; }},
    {{'U', "UserID", "UID"}, [](Row row) { return std::to_string(number(job(row).owner.uid)); }},
    {{'M', "TimeUsed", "TIME", kUncut}, [](Row row) { return slurm_duration(used(row)); },
     [](Row row) { return used(row).count(); }},
    {{'S', "StartTime", "START_TIME"}, [](Row row) { return slurm_time(start(row)); },
     [](Row row) { return start(row).time_since_epoch().count(); }},
    {{'N', "Nodes NodeList", "NODELIST", kHosts}, nodes},
    {{'A', "NumTasks", "TASKS"},
     [](Row row) { return std::to_string(is_script(row) ? 1 : row.step->tasks); }},
    {{0, "NumCPUs", "NUM_CPUS"},
     [](Row row) { return std::to_string(is_script(row) ? 0 : row.step->cpus); }},
    {{0, "JobID", "JOB_ID"}, [](Row row) { return std::to_string(number(job(row).id)); }},
    {{0, "ArrayJobID", "ARRAY_JOB_ID"},
     [](Row row) { return std::to_string(job(row).task ? number(job(row).task->array) : 0); }},
    {{0, "ArrayTaskID", "ARRAY_TASK_ID"},
     [](Row row) { return job(row).task ? std::to_string(job(row).task->index) : "N/A"; }},
    {{0, "StepState", "STATE"}, [](Row row) { return upper_case(state_name(job(row).state)); }},
    {{0, "Cluster", "CLUSTER"}, [](Row row) { return row.context->cluster; }},
    unset({'l', "TimeLimit", "TIME_LIMIT", kUncut}, "UNLIMITED"),
    unset({'b', "tres-per-node gres", "TRES_PER_JOB"}),
    unset({0, "Container", "CONTAINER"}),
    unset({0, "ContainerID", "CONTAINERID"}),
    unset({0, "CPUFreq", "CPU_FREQ"}, "Unknown-Unknown:Unknown"),
    unset({0, "cpus-per-tres", "CPUS_PER_TRES"}),
    unset({0, "mem-per-tres", "MEM_PER_TRES"}),
    unset({0, "Network", "NETWORK"}),
    unset({0, "ResvPorts ResvPort", "RESERVED_PORTS"}),
    unset({0, "StdErr", "STDERR"}),
    unset({0, "StdIn", "STDIN"}),
    unset({0, "StdOut", "STDOUT"}),
    unset({0, "tres-bind", "TRES_BIND"}),
    unset({0, "tres-freq", "TRES_FREQ"}),
    unset({0, "tres-per-socket", "TRES_PER_SOCKET"}),
    unset({0, "tres-per-step tres-per-job", "TRES_PER_STEP"}),
    unset({0, "tres-per-task", "TRES_PER_TASK"}),
});
// clang-format on

}  // namespace
}  // namespace step_fields

Catalog step_catalog() {
  Catalog catalog{"squeue", "job step", "%b|%i|%j|%l|%u|%A|%M|%N|%P|%S|%U|"};
  catalog.add<StepRow>(step_fields::kFields);
  return catalog;
}

}  // namespace rota::compat::listing
