#include <array>

#include "cli/selection.h"
#include "client/option_values.h"
#include "compat/job_facts.h"
#include "compat/listing/fields.h"
#include "compat/listing/job_values.h"
#include "compat/slurm_words.h"
#include "model/host_list.h"
#include "model/text.h"

namespace rota::compat::listing {
namespace job_fields {
namespace {

using JobField = Field<JobRow>;

constexpr std::string_view kNull = "(null)";

template <std::int64_t (*Value)(Row)>
constexpr JobField count_field(FieldLabel label) {
  return {label, [](Row row) { return std::to_string(Value(row)); }, Value};
}

template <Duration (*Value)(Row)>
constexpr JobField duration_field(FieldLabel label) {
  label.traits |= kUncut;
  return {label, [](Row row) { return slurm_duration(Value(row)); },
          [](Row row) { return Value(row).count(); }};
}

template <std::optional<Time> (*Value)(Row)>
constexpr JobField time_field(FieldLabel label) {
  return {label, [](Row row) { return slurm_time(Value(row), "N/A"); },
          [](Row row) { return Value(row).value_or(kNever).time_since_epoch().count(); }};
}

template <Mebibytes (*Value)(Row)>
constexpr JobField size_field(FieldLabel label) {
  return {label, [](Row row) { return slurm_size(Value(row), row.context->convert_units); }, Value};
}

template <std::string JobSpec::*Member>
constexpr JobField text_field(char letter, std::string_view name, std::string_view heading) {
  return {{letter, name, heading, kPrivate | kByBytes},
          [](Row row) { return printable(spec(row).*Member); },
          nullptr,
          kNull};
}

// What Rota has no value for.
constexpr JobField unset(FieldLabel label, std::string_view text) {
  return {label, nullptr, nullptr, text};
}

std::string noted(Row row, std::string_view option) {
  return printable(annotation_of(spec(row), option));
}

// A redacted view has its counts only once the job runs.
std::string known_count(Row row, std::uint32_t count) {
  return row.view->redacted && count == 0 ? "N/A" : std::to_string(count);
}

std::string node_count(Row row) { return known_count(row, row.view->node_count); }
std::string cpu_count(Row row) { return known_count(row, row.view->cpu_count); }
std::string flag(bool value) { return value ? "1" : "0"; }
std::optional<Time> submitted(Row row) { return job(row).submitted; }
std::optional<Time> eligible(Row row) { return eligible_time(job(row)); }
std::string end_text(Row row) { return slurm_time(end(row), end(row) ? "NONE" : "N/A"); }
std::int64_t exit_status(Row row) { return wait_status(script_exit(job(row))); }
std::int64_t steps_exit_status(Row row) { return wait_status(derived_exit(job(row))); }
std::int64_t tasks(Row row) { return task_count(*row.view); }
std::string sharing(Row row) { return sharing_word(shape(row)); }
Mebibytes scratch(Row row) { return shape(row).scratch_per_node; }
std::int64_t own_id(Row row) { return static_cast<std::int64_t>(number(job(row).id)); }
std::int64_t array_id(Row row) { return static_cast<std::int64_t>(number(job(row).payload_id())); }
std::int64_t uid(Row row) { return number(job(row).owner.uid); }
std::int64_t gid(Row row) { return job(row).owner.gid; }
std::int64_t priority(Row row) { return slurm_priority(job(row)); }
std::int64_t nice(Row row) { return -std::int64_t{spec(row).priority}; }
std::int64_t restarts(Row row) { return number(job(row).attempt); }
std::int64_t cpus_per_task(Row row) { return shape(row).cpus_per_task.value_or(1); }
std::int64_t tasks_per_node(Row row) { return shape(row).tasks_per_node.value_or(0); }
std::int64_t least_cpus(Row row) {
  return cpus_per_task(row) * shape(row).tasks_per_node.value_or(1);
}
std::int64_t most_nodes(Row row) { return shape(row).max_nodes.value_or(row.view->node_count); }

// From 0 to 1, with 14 decimals.
std::string priority_share(Row row) {
  std::int64_t rest = priority(row);
  std::string text = "0.";
  for (int digit = 0; digit < 14; ++digit) {
    rest *= 10;
    text += static_cast<char>('0' + rest / (std::int64_t{1} << 32U));
    rest %= std::int64_t{1} << 32U;
  }
  return text;
}

std::string topology(Row row) {
  const auto part = [&row](std::string_view option) {
    const std::string value = noted(row, option);
    return value.empty() ? "*" : value;
  };
  return compose("{}:{}:{}", part("sockets-per-node"), part("cores-per-socket"),
                 part("threads-per-core"));
}

// clang-format off
constexpr auto kFields = std::to_array<JobField>({
    {{'i', "JobArrayID", "JOBID"}, label, label_rank},
    {{'P', "Partition", "PARTITION", kByBytes}, [](Row row) { return spec(row).queue; }},
    {{'j', "Name", "NAME", kByBytes}, [](Row row) { return printable(spec(row).name); }},
    {{'u', "UserName", "USER", kByBytes}, [](Row row) { return job(row).owner.name; }},
    {{'t', "StateCompact", "ST", kByBytes},
     [](Row row) { return std::string{state_code(cli::row_state(*row.view))}; }},
    {{'T', "State", "STATE", kByBytes},
     [](Row row) { return upper_case(state_name(cli::row_state(*row.view))); }},
    {{'r', "Reason", "REASON"}, [](Row row) { return std::string{slurm_reason(*row.view)}; }},
    {{'R', "ReasonList", "NODELIST(REASON)", kHosts}, nodes_or_reason},
    {{'N', "NodeList", "NODELIST", kHosts}, nodes},
    {{'B', "BatchHost", "EXEC_HOST"}, batch_host, nullptr, "n/a"},
    {{'D', "NumNodes", "NODES"}, node_count},
    {{'C', "NumCPUs", "CPUS"}, cpu_count},
    {{0, "MaxCPUs", "MAX_CPUS"}, cpu_count},
    {{'K', "ArrayTaskID", "ARRAY_TASK_ID"}, task_index, first_task, "N/A"},
    {{'g', "GroupName", "GROUP", kByBytes},
     [](Row row) { return group_name(job(row).owner.gid); }},
    {{0, "Cluster", "CLUSTER"}, [](Row row) { return row.context->cluster; }},
    count_field<own_id>({'A', "JobID", "JOBID"}),
    count_field<array_id>({'F', "ArrayJobID", "ARRAY_JOB_ID"}),
    count_field<uid>({'U', "UserID", "UID"}),
    count_field<gid>({'G', "GroupID", "GROUP"}),
    count_field<restarts>({0, "RestartCnt", "RESTART_COUNT"}),
    count_field<exit_status>({0, "exit_code", "EXIT_CODE"}),
    count_field<steps_exit_status>({0, "DerivedEC", "DERIVED_EC", kPrivate}),

    duration_field<used>({'M', "TimeUsed", "TIME"}),
    duration_field<limit>({'l', "TimeLimit", "TIME_LIMIT", kPrivate}),
    duration_field<left>({'L', "TimeLeft", "TIME_LEFT", kPrivate}),
    time_field<submitted>({'V', "SubmitTime", "SUBMIT_TIME"}),
    time_field<start>({'S', "StartTime", "START_TIME"}),
    {{'e', "EndTime", "END_TIME"}, end_text, time_field<end>({}).rank},
    time_field<eligible>({0, "EligibleTime", "ELIGIBLE_TIME"}),
    time_field<eligible>({0, "AccrueTime", "ACCRUE_TIME"}),
    count_field<seconds_pending>({0, "PendingTime", "PENDING_TIME"}),

    {{'p', "Priority", "PRIORITY", kPrivate}, priority_share, priority},
    count_field<priority>({'Q', "PriorityLong", "PRIORITY", kPrivate}),
    count_field<nice>({'y', "Nice", "NICE", kPrivate}),
    count_field<tasks>({0, "NumTasks", "TASKS", kPrivate}),
    count_field<most_nodes>({0, "MaxNodes", "MAX_NODES", kPrivate}),
    count_field<least_cpus>({'c', "MinCpus", "MIN_CPUS", kPrivate}),
    count_field<cpus_per_task>({0, "cpus-per-task CPUsPerTask", "CPUS_PER_TASK", kPrivate}),
    count_field<tasks_per_node>({0, "NTPerNode", "NTASKS_PER_NODE", kPrivate}),
    size_field<least_memory>({'m', "MinMemory", "MIN_MEMORY", kPrivate}),
    size_field<scratch>({'d', "MinTmpDisk", "MIN_TMP_DISK", kPrivate}),
    {{0, "tres-alloc tres", "TRES_ALLOC", kPrivate},
     [](Row row) { return slurm_tres(tres_of(*row.view), row.context->convert_units); }},
    {{'b', "tres-per-node gres", "TRES_PER_NODE", kPrivate},
     [](Row row) { return devices(row, shape(row).gpus_per_node); }, nullptr, "N/A"},
    {{0, "tres-per-task", "TRES_PER_TASK", kPrivate},
     [](Row row) { return devices(row, shape(row).gpus_per_task); }, nullptr, "N/A"},
    {{0, "tres-per-job", "TRES_PER_JOB", kPrivate},
     [](Row row) { return devices(row, shape(row).gpus_to_spread); }, nullptr, "N/A"},
    {{'h', "OverSubscribe Shared", "OVER_SUBSCRIBE", kPrivate}, sharing},
    {{'f', "Feature", "FEATURES", kPrivate},
     [](Row row) { return printable(client::format_constraint(shape(row).features)); },
     nullptr, kNull},
    {{'n', "ReqNodes", "REQ_NODES", kPrivate},
     [](Row row) { return format_host_list(shape(row).named_nodes); }},
    {{'x', "ExcNodes", "EXC_NODES", kPrivate},
     [](Row row) { return format_host_list(shape(row).excluded_nodes); }},
    {{'W', "Licenses", "LICENSES", kPrivate},
     [](Row row) { return client::format_licenses(shape(row).licenses); }, nullptr, kNull},
    {{0, "LicensesAlloc", "LICENSES_ALLOC", kPrivate},
     [](Row row) { return nodes(row).empty() ? "" : client::format_licenses(shape(row).licenses); },
     nullptr, kNull},
    {{0, "Network", "NETWORK", kPrivate},
     [](Row row) { return printable(shape(row).network); }, nullptr, kNull},
    {{'E', "Dependency", "DEPENDENCY", kPrivate},
     [](Row row) { return slurm_dependency(job(row)); }, nullptr, kNull},
    {{0, "Requeue", "REQUEUE", kPrivate},
     [](Row row) { return flag(spec(row).requeue && !spec(row).interactive); }},
    {{0, "BatchFlag", "BATCH_FLAG", kPrivate}, [](Row row) { return flag(!spec(row).interactive); }},
    {{0, "StdIn", "STDIN", kPrivate},
     [](Row row) { return stream(row, cli::Stream::Input); }, nullptr, "N/A"},
    {{0, "StdOut", "STDOUT", kPrivate},
     [](Row row) { return stream(row, cli::Stream::Output); }, nullptr, "N/A"},
    {{0, "StdErr", "STDERR", kPrivate},
     [](Row row) { return stream(row, cli::Stream::Error); }, nullptr, "N/A"},
    text_field<&JobSpec::project>('a', "Account", "ACCOUNT"),
    text_field<&JobSpec::reservation>('v', "Reservation", "RESERVATION"),
    text_field<&JobSpec::comment>('k', "Comment", "COMMENT"),
    text_field<&JobSpec::command>('o', "Command", "COMMAND"),
    text_field<&JobSpec::directory>('Z', "WorkDir", "WORK_DIR"),
    text_field<&JobSpec::submit_host>(0, "AllocNodes", "ALLOC_NODES"),

    {{'q', "QOS", "QOS", kPrivate}, [](Row row) { return noted(row, "qos"); }, nullptr, kNull},
    {{'w', "WCKey", "WCKEY", kPrivate}, [](Row row) { return noted(row, "wckey"); }, nullptr, kNull},
    {{0, "Prefer", "PREFER", kPrivate}, [](Row row) { return noted(row, "prefer"); }, nullptr, kNull},
    {{'H', "Sockets", "SOCKETS_PER_NODE"},
     [](Row row) { return noted(row, "sockets-per-node"); }, nullptr, "*"},
    {{'I', "Cores", "CORES_PER_SOCKET"},
     [](Row row) { return noted(row, "cores-per-socket"); }, nullptr, "*"},
    {{'J', "Threads", "THREADS_PER_CORE"},
     [](Row row) { return noted(row, "threads-per-core"); }, nullptr, "*"},
    {{'z', "SCT", "S:C:T"}, topology},

    unset({'O', "Contiguous", "CONTIGUOUS"}, "0"),
    unset({'s', "SelectJobInfo", ""}, ""),
    unset({'X', "CoreSpec", "CORE_SPEC"}, "N/A"),
    unset({'Y', "SchedNodes", "SCHEDNODES"}, kNull),
    unset({0, "admin_comment", "ADMIN_COMMENT"}, kNull),
    unset({0, "AllocSID", "ALLOC_SID"}, "0"),
    unset({0, "AssocID", "ASSOC_ID"}, "0"),
    unset({0, "BoardsPerNode", "BOARDS_PER_NODE"}, "0"),
    unset({0, "BurstBuffer", "BURST_BUFFER"}, kNull),
    unset({0, "BurstBufferState", "BURST_BUFFER_STATE"}, kNull),
    unset({0, "ClusterFeature", "CLUSTER_FEATURES"}, kNull),
    unset({0, "Container", "CONTAINER"}, kNull),
    unset({0, "ContainerID", "CONTAINERID"}, kNull),
    unset({0, "cpus-per-tres", "CPUS_PER_TRES"}, "N/A"),
    unset({0, "CronJob", "CRON_JOB"}, "No"),
    unset({0, "Deadline", "DEADLINE"}, "N/A"),
    unset({0, "DelayBoot", "DELAY_BOOT"}, "0:00"),
    unset({0, "HetJobID PackJobID", "HET_JOB_ID"}, "N/A"),
    unset({0, "HetJobIDSet PackJobIDSet", "HET_JOB_ID_SET"}, "N/A"),
    unset({0, "HetJobOffset PackJobOffset", "HET_JOB_OFFSET"}, "N/A"),
    unset({0, "LastSchedEval", "LAST_SCHED_EVAL"}, "N/A"),
    unset({0, "MCSLabel", "MCSLABEL"}, kNull),
    unset({0, "mem-per-tres", "MEM_PER_TRES"}, "N/A"),
    unset({0, "MinTime", "TIME_MIN"}, "0:00"),
    unset({0, "NTPerBoard", "NTASKS_PER_BOARD"}, "0"),
    unset({0, "NTPerCore", "NTASKS_PER_CORE"}, "N/A"),
    unset({0, "NTPerSocket", "NTASKS_PER_SOCKET"}, "N/A"),
    unset({0, "Origin", "ORIGIN"}, "NA"),
    unset({0, "OriginRaw", "ORIGIN_RAW"}, "NA"),
    unset({0, "PreemptTime", "PREEMPT_TIME"}, "N/A"),
    unset({0, "Profile", "PROFILE"}, "NotSet"),
    unset({0, "Reboot", "REBOOT"}, "0"),
    unset({0, "ReqSwitch", "REQ_SWITCH"}, "0"),
    unset({0, "ResizeTime", "RESIZE_TIME"}, "N/A"),
    unset({0, "SegmentSize", "SEGMENT_SIZE"}, "N/A"),
    unset({0, "SiblingsActive", "ACTIVE_SIBLINGS"}, "NA"),
    unset({0, "SiblingsActiveRaw", "ACTIVE_SIBLINGS_RAW"}, "NA"),
    unset({0, "SiblingsViable", "VIABLE_SIBLINGS"}, "NA"),
    unset({0, "SiblingsViableRaw", "VIABLE_SIBLINGS_RAW"}, "NA"),
    unset({0, "Sluid", "SLUID"}, "N/A"),
    unset({0, "SPerBoard", "SOCKETS_PER_BOARD"}, "0"),
    unset({0, "system_comment", "SYSTEM_COMMENT"}, kNull),
    unset({0, "tres-bind", "TRES_BIND"}, "N/A"),
    unset({0, "tres-freq", "TRES_FREQ"}, "N/A"),
    unset({0, "tres-per-socket", "TRES_PER_SOCKET"}, "N/A"),
    unset({0, "Wait4Switch", "WAIT4SWITCH"}, "0:00"),
});
// clang-format on

}  // namespace
}  // namespace job_fields

Catalog job_catalog() {
  Catalog catalog{"squeue", "job",
                  "%a|%b|%c|%d|%e|%f|%g|%h|%i|%j|%k|%l|%m|%n|%o|%p|%q|%r|%s|%t|%u|%v|%w|%x|%y|%z|"
                  "%A|%B|%C|%D|%E|%F|%G|%H|%I|%J|%K|%L|%M|%N|%O|%P|%Q|%R|%S|%T|%U|%V|%W|%X|%Y|%Z"};
  catalog.add<JobRow>(job_fields::kFields);
  return catalog;
}

}  // namespace rota::compat::listing
