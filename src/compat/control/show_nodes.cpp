// `scontrol show node` and `show partition`.
#include <algorithm>
#include <map>

#include "cli/output.h"
#include "compat/control/commands.h"
#include "compat/control/record.h"
#include "compat/slurm_load.h"
#include "compat/slurm_nodes.h"
#include "compat/slurm_words.h"
#include "model/host_list.h"
#include "model/text.h"

namespace rota::compat::control {
namespace {

Result<ClusterSurvey> take_survey() {
  Result<client::Connection> cluster = client::Connection::open();
  return cluster ? survey_cluster(*cluster) : pass_on(cluster);
}

Tres tres_in(const Resources& resources, bool billed) {
  return {.cpus = resources.cpus,
          .memory = resources.memory,
          .billing = billed ? resources.cpus : 0,
          .devices = resources.gpus};
}

Record node_record(const NodeView& node, const ClusterSurvey& survey,
                   const std::vector<std::string>& partitions, bool details) {
  const std::string features = or_null(join(node.features, ","));
  const NodeAddress address = address_of(node);
  Record record;
  record.add("NodeName={} CoresPerSocket=1 ", node.name);
  record.add("CPUAlloc={0} CPUEfctv={1} CPUTot={1} CPULoad={2}", node.used.cpus, node.total.cpus,
             slurm_cpu_load(node));
  record.add("AvailableFeatures={}", features);
  record.add("ActiveFeatures={}", features);
  record.add("Gres={}", node.total.gpus == 0 ? "(null)" : compose("gpu:{}", node.total.gpus));
  if (details && node.total.gpus != 0) record.add("GresUsed=gpu:{}", node.used.gpus);
  record.add("NodeAddr={} NodeHostName={} {}", address.host, node.name,
             address.port.empty() ? "" : compose("Port={} ", address.port));
  record.add("RealMemory={} AllocMem={} FreeMem={} Sockets={} Boards=1", node.total.memory,
             node.used.memory, slurm_free_memory(node), node.total.cpus);
  record.add("State={} ThreadsPerCore=1 TmpDisk={} Weight=1 Owner=N/A MCS_label=N/A",
             node_state_with_flags(slurm_node_state(node, survey.reservations)),
             node.total.scratch);
  if (!partitions.empty()) record.add("Partitions={} ", join(partitions, ","));
  record.add("BootTime=None SlurmdStartTime=None");
  record.add("LastBusyTime=Unknown");
  record.add("CfgTRES={}", slurm_tres(tres_in(node.total, true)));
  record.add("AllocTRES={}", slurm_tres(tres_in(node.used, false)));
  record.add("CapWatts=n/a");
  record.add("CurrentWatts=0 AveWatts=0");
  record.add("ExtSensorsJoules=n/s ExtSensorsWatts=0 ExtSensorsTemp=n/s");
  if (const std::optional<NodeMark> mark = slurm_node_reason(node)) {
    record.add("Reason={}{}", mark->reason,
               mark->at == kNever ? "" : compose(" [{}@{}]", mark->by, slurm_time(mark->at)));
  }
  return record;
}

template <typename Number>
std::string or_unlimited(const std::optional<Number>& limit) {
  return limit ? std::to_string(*limit) : "UNLIMITED";
}

// Slurm's list holds only Unix groups. Rota's may also hold users and groups of its own.
std::string allowed_groups(const QueueOutline& queue) {
  if (queue.who.empty() || std::ranges::count(queue.who, "*") != 0) return "ALL";
  std::vector<std::string> names = queue.who;
  for (std::string& name : names) {
    if (name.starts_with('@')) name.erase(0, 1);
  }
  return join(names, ",");
}

Record partition_record(const QueueOutline& queue, const ClusterSurvey& survey) {
  const std::vector<const NodeView*> nodes = partition_nodes(queue, survey.nodes);
  Tres total{.nodes = std::ssize(nodes)};
  for (const NodeView* node : nodes) {
    total.cpus += node->total.cpus;
    total.memory += node->total.memory;
    total.devices += node->total.gpus;
  }
  total.billing = total.cpus;
  Record record;
  record.add("PartitionName={}", queue.name);
  record.add("AllowGroups={} AllowAccounts=ALL AllowQos=ALL", allowed_groups(queue));
  record.add("AllocNodes=ALL Default={} QoS=N/A",
             queue.name == survey.cluster.default_queue ? "YES" : "NO");
  record.add("DefaultTime={} DisableRootJobs=NO ExclusiveUser=NO GraceTime=0 Hidden=NO",
             slurm_clock(queue.default_time));
  record.add("MaxNodes={} MaxTime={} MinNodes=0 LLN=NO MaxCPUsPerNode=UNLIMITED",
             or_unlimited(queue.max_nodes),
             queue.max_time ? slurm_clock(*queue.max_time) : "UNLIMITED");
  record.add("Nodes={}", or_null(host_list_of(nodes)));
  record.add("PriorityJobFactor={} PriorityTier=1 RootOnly=NO ReqResv=NO OverSubscribe={}",
             std::max(1, queue.priority), queue.whole_nodes ? "EXCLUSIVE" : "NO");
  record.add("OverTimeLimit=NONE PreemptMode={}", queue.preemptible ? "REQUEUE" : "OFF");
  record.add("State=UP TotalCPUs={} TotalNodes={} SelectTypeParameters=NONE", total.cpus,
             total.nodes);
  record.add("JobDefaults=(null)");
  record.add("DefMemPerNode={} MaxMemPerNode={}", or_unlimited(queue.default_memory),
             or_unlimited(queue.max_memory));
  record.add("TRES={}", or_null(slurm_tres(total)));
  return record;
}

}  // namespace

int show_nodes(const Manner& manner, const std::string& name) {
  Result<std::vector<std::string>> names = parse_host_list(name);
  if (!names) return report_mistake("Invalid hostlist: " + names.error().message);
  const Result<ClusterSurvey> survey = take_survey();
  if (!survey) return report_call(manner, "slurm_load_node", survey.error());
  std::map<std::string_view, const NodeView*> by_name;
  for (const NodeView& node : survey->nodes) {
    by_name.emplace(node.name, &node);
    if (name.empty()) names->push_back(node.name);
  }
  std::map<const NodeView*, std::vector<std::string>> partitions;
  for (const QueueOutline& queue : survey->cluster.queues) {
    for (const NodeView* node : partition_nodes(queue, survey->nodes))
      partitions[node].push_back(queue.name);
  }
  if (names->empty() && !manner.quiet) cli::print_line("No nodes in the system");
  int status = 0;
  for (const std::string& wanted : *names) {
    if (const auto found = by_name.find(wanted); found == by_name.end()) {
      status = report_absent(manner, "Node", wanted);
    } else {
      node_record(*found->second, *survey, partitions[found->second], manner.details)
          .print(manner.one_line);
    }
  }
  return status;
}

int show_partitions(const Manner& manner, const std::string& name) {
  const Result<ClusterSurvey> survey = take_survey();
  if (!survey) return report_call(manner, "slurm_load_partitions", survey.error());
  bool any = false;
  for (const QueueOutline& queue : survey->cluster.queues) {
    if (!name.empty() && queue.name != name) continue;
    partition_record(queue, *survey).print(manner.one_line);
    any = true;
  }
  return any ? 0 : report_absent(manner, "Partition", name);
}

}  // namespace rota::compat::control
