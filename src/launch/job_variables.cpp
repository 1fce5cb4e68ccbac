#include "launch/job_variables.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "launch/device_variables.h"
#include "launch/pbs_variables.h"
#include "model/annotations.h"
#include "model/host_list.h"
#include "model/text.h"
#include "os/machine.h"

namespace rota::launch {
namespace {

// An entry that ends in '=' is a whole name; any other is a prefix. Variables that steer the
// commands, such as SLURM_TIME_FORMAT and ROTA_DIR, are the user's and must not match.
// clang-format off
constexpr auto kJobVariables = std::to_array<std::string_view>({
    "ROTA_ARRAY_", "ROTA_CHECKPOINTS=", "ROTA_CPUS_", "ROTA_JOB_", "ROTA_LOCAL_RANK=",
    "ROTA_NNODES=", "ROTA_NODE=", "ROTA_NODEFILE=", "ROTA_NODELIST=", "ROTA_NODE_INDEX=",
    "ROTA_NTASKS=", "ROTA_RANK=", "ROTA_RESTART_COUNT=", "ROTA_STEP_", "ROTA_SUBMIT_",
    "SLURMD_NODENAME=", "SLURM_ARRAY_", "SLURM_CPUS_", "SLURM_GPUS", "SLURM_GTIDS=", "SLURM_JOBID=",
    "SLURM_JOB_", "SLURM_LAUNCH_NODE_IPADDR=", "SLURM_LOCALID=", "SLURM_MEM_PER_", "SLURM_NNODES=",
    "SLURM_NODEID=", "SLURM_NODELIST=", "SLURM_NODE_ALIASES=", "SLURM_NPROCS=", "SLURM_NTASKS",
    "SLURM_PRIO_PROCESS=", "SLURM_PROCID=", "SLURM_RESTART_COUNT=", "SLURM_SRUN_COMM_",
    "SLURM_STEP", "SLURM_SUBMIT_", "SLURM_TASKS_PER_NODE=", "SLURM_TASK_PID=", "SLURM_TOPOLOGY_",
    "SLURM_THREADS_PER_CORE=", "SLURM_TRES_PER_TASK=", "SLURM_UMASK=", "SLURM_WORKING_CLUSTER="});
// clang-format on

// By the annotation that each shows.
constexpr auto kOptionVariables = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"acctg-freq", "SLURM_ACCTG_FREQ"},
    {"cpu-bind", "SLURM_CPU_BIND"},
    {"cpus-per-gpu", "SLURM_CPUS_PER_GPU"},
    {"distribution", "SLURM_DISTRIBUTION"},
    {"hint", "SLURM_HINT"},
    {"mem-per-gpu", "SLURM_MEM_PER_GPU"},
    {"ntasks-per-core", "SLURM_NTASKS_PER_CORE"},
    {"ntasks-per-gpu", "SLURM_NTASKS_PER_GPU"},
    {"profile", "SLURM_PROFILE"},
    {"threads-per-core", "SLURM_THREADS_PER_CORE"},
    {"tres-per-task", "SLURM_TRES_PER_TASK"},
});

// Several of Open MPI's daemons on one host would share their files, and crash. So where all nodes
// are one machine, its mpirun is told of one host. An entry with no value gets the number of tasks.
constexpr auto kOneHostVariables = std::to_array<std::string_view>(
    {"OMPI_MCA_ras=^slurm", "PRTE_MCA_ras=^slurm",
     "OMPI_MCA_orte_set_default_slots=", "PRTE_MCA_prte_set_default_slots=",
     // The nodes may have more CPUs than the machine.
     "PRTE_MCA_hwloc_default_binding_policy=none:if-supported"});

// Those, and the ones by which a task finds its own step's MPI service.
bool is_mpi_variable(std::string_view entry) {
  constexpr auto kStarts = std::to_array<std::string_view>(
      {"PMI_FD=", "PMI_RANK=", "PMI_SIZE=", "PMIX_NAMESPACE=", "PMIX_RANK=", "PMIX_SERVER_URI",
       "PMIX_VERSION=", "PMIX_SECURITY_MODE=", "PMIX_GDS_MODULE=", "PMIX_BFROP_BUFFER_TYPE=",
       "ROTA_REPORT_FD="});
  const auto matches = [entry](std::string_view start) { return entry.starts_with(start); };
  return std::any_of(kStarts.begin(), kStarts.end(), matches) ||
         std::any_of(kOneHostVariables.begin(), kOneHostVariables.end(), matches);
}

class Variables {
 public:
  template <typename Value>
  void set(std::initializer_list<std::string_view> names, const Value& value) {
    for (const std::string_view name : names) entries_.push_back(compose("{}={}", name, value));
  }
  void add(std::string entry) { entries_.push_back(std::move(entry)); }
  Environment take() { return std::move(entries_); }

 private:
  Environment entries_;
};

std::string comma_list(const std::vector<std::uint32_t>& numbers) {
  std::string text;
  for (const std::uint32_t item : numbers) text += (text.empty() ? "" : ",") + std::to_string(item);
  return text;
}

void describe_identity(const JobSite& site, Variables& out) {
  const Job& job = site.job();
  out.set({"ROTA_JOB_ID", "SLURM_JOB_ID", "SLURM_JOBID"}, number(job.id));
  out.set({"ROTA_JOB_NAME", "SLURM_JOB_NAME"}, job.spec->name);
  out.set({"ROTA_JOB_QUEUE", "SLURM_JOB_PARTITION"}, job.spec->queue);
  if (!job.spec->project.empty()) {
    out.set({"ROTA_JOB_PROJECT", "SLURM_JOB_ACCOUNT"}, job.spec->project);
  }
  if (!job.spec->reservation.empty()) {
    out.set({"ROTA_JOB_RESERVATION", "SLURM_JOB_RESERVATION"}, job.spec->reservation);
  }
  if (job.spec->checkpoint) out.set({"ROTA_CHECKPOINTS"}, job.checkpoints);
  out.set({"ROTA_SUBMIT_DIR", "SLURM_SUBMIT_DIR"}, job.spec->submit_directory);
  out.set({"ROTA_SUBMIT_HOST", "SLURM_SUBMIT_HOST"}, job.spec->submit_host);
  out.set({"ROTA_RESTART_COUNT"}, number(job.attempt));
  if (number(job.attempt) > 0) out.set({"SLURM_RESTART_COUNT"}, number(job.attempt));
  out.set({"ROTA_SOCKET"}, site.agent_socket);
  out.set({"SLURM_CLUSTER_NAME"}, site.launch.cluster_name);
  out.set({"ROTA_JOB_USER", "SLURM_JOB_USER"}, job.owner.name);
  out.set({"ROTA_JOB_UID", "SLURM_JOB_UID"}, number(job.owner.uid));
  out.set({"SLURM_JOB_GID"}, job.owner.gid);
  out.set({"SLURM_PRIO_PROCESS"}, 0);
  if (const std::optional<User>& owner = site.launch.sealed_owner) {
    out.set({"ROTA_JOB_OWNER"}, owner->name);
    out.set({"USER", "LOGNAME"}, job.owner.name);
    out.set({"HOME"}, site.scratch);
  }
  if (const std::string* qos = find_annotation(*job.spec, "qos")) out.set({"SLURM_JOB_QOS"}, *qos);
  if (job.start) {
    const auto since_epoch = [](Time time) {
      return std::chrono::floor<std::chrono::seconds>(time.time_since_epoch()).count();
    };
    out.set({"SLURM_JOB_START_TIME"}, since_epoch(*job.start));
    out.set({"SLURM_JOB_END_TIME"}, since_epoch(run_deadline(job)));
  }
  if (!job.spec->dependency.conditions.empty()) {
    out.set({"SLURM_JOB_DEPENDENCY"}, format_dependency(job.spec->dependency));
  }
}

void describe_array(const Job& job, Variables& out) {
  if (!job.task) return;
  out.set({"ROTA_ARRAY_JOB_ID", "SLURM_ARRAY_JOB_ID"}, number(job.task->array));
  out.set({"ROTA_ARRAY_TASK_ID", "SLURM_ARRAY_TASK_ID"}, job.task->index);
  if (!job.spec->array || job.spec->array->indices.empty()) return;
  const IndexSet& indices = job.spec->array->indices;
  out.set({"ROTA_ARRAY_TASK_COUNT", "SLURM_ARRAY_TASK_COUNT"}, indices.size());
  out.set({"SLURM_ARRAY_TASK_MIN"}, indices.front());
  out.set({"SLURM_ARRAY_TASK_MAX"}, indices.back());
  out.set({"SLURM_ARRAY_TASK_STEP"}, indices.step());
}

void describe_resources(const JobSite& site, Variables& out) {
  const Job& job = site.job();
  const Shape& shape = job.spec->shape;
  const NodeShare& share = site.share();
  std::vector<std::uint32_t> cpus;
  cpus.reserve(job.nodes.size());
  for (const NodeShare& node : job.nodes) cpus.push_back(node.resources.cpus);
  out.set({"ROTA_NODELIST", "SLURM_NODELIST", "SLURM_JOB_NODELIST"},
          format_host_list(site.launch.node_names));
  out.set({"ROTA_NODEFILE"}, site.ccm_folder.empty() ? site.node_file : site.ccm_folder + "/nodes");
  if (!site.ccm_folder.empty()) out.set({"ROTA_JOB_CCM"}, site.ccm_folder);
  out.set({"ROTA_NODE", "SLURMD_NODENAME", "SLURM_TOPOLOGY_ADDR"}, site.node_name());
  out.set({"HOSTNAME"}, os::host_name());
  out.set({"ROTA_CPUS_ON_NODE", "SLURM_CPUS_ON_NODE"}, share.resources.cpus);
  out.set({"SLURM_TOPOLOGY_ADDR_PATTERN"}, "node");
  out.set({"SLURM_JOB_NUM_NODES"}, job.nodes.size());
  out.set({"SLURM_JOB_CPUS_PER_NODE"}, compress_counts(cpus));
  if (!site.scratch.empty()) out.set({"ROTA_JOB_SCRATCH", "SCRATCHDIR", "TMPDIR"}, site.scratch);
  if (shape.tasks_per_node) out.set({"SLURM_NTASKS_PER_NODE"}, *shape.tasks_per_node);
  if (shape.memory_per_node) out.set({"SLURM_MEM_PER_NODE"}, share.resources.memory);
  if (shape.memory_per_cpu) {
    out.set({"SLURM_MEM_PER_CPU"}, *shape.memory_per_cpu);
  } else if (!shape.memory_per_node && job.default_memory_per_cpu > 0 &&
             shape.sharing == Sharing::PartNode) {
    out.set({"SLURM_MEM_PER_CPU"}, job.default_memory_per_cpu);
  }
  std::vector<std::string> licenses;
  licenses.reserve(shape.licenses.size());
  for (const Counted& each : shape.licenses)
    licenses.push_back(compose("{}:{}", each.name, each.count));
  if (!licenses.empty()) out.set({"SLURM_JOB_LICENSES"}, join(licenses, ","));
  if (!share.gpu_indices.empty()) {
    for (std::string& entry : device_variables(site)) out.add(std::move(entry));
    out.set({"SLURM_JOB_GPUS"}, comma_list(share.gpu_indices));
    out.set({"SLURM_GPUS_ON_NODE"}, share.gpu_indices.size());
  }
}

Variables describe_job(const JobSite& site, std::optional<std::uint32_t> cpus_per_task) {
  Variables out;
  describe_identity(site, out);
  describe_array(site.job(), out);
  describe_resources(site, out);
  for (std::string& entry : pbs_job_variables(site)) out.add(std::move(entry));
  if (!cpus_per_task) cpus_per_task = site.job().spec->shape.cpus_per_task;
  out.set({"ROTA_CPUS_PER_TASK"}, cpus_per_task.value_or(1));
  if (cpus_per_task) out.set({"SLURM_CPUS_PER_TASK"}, *cpus_per_task);
  return out;
}

// What the script was submitted with, which its steps take as their defaults.
void describe_request(const Job& job, Variables& out) {
  const JobSpec& spec = *job.spec;
  for (const auto& [option, variable] : kOptionVariables) {
    if (const std::string* value = find_annotation(spec, option)) out.set({variable}, *value);
  }
  if (!spec.shape.network.empty()) out.set({"SLURM_NETWORK"}, spec.shape.network);
  if (!spec.shape.device_kind.empty()) return;
  std::size_t gpus = 0;
  for (const NodeShare& node : job.nodes) gpus += node.gpu_indices.size();
  if (gpus > 0) out.set({"SLURM_GPUS"}, gpus);
  if (spec.shape.gpus_per_node > 0) out.set({"SLURM_GPUS_PER_NODE"}, spec.shape.gpus_per_node);
  if (spec.shape.gpus_per_task > 0) out.set({"SLURM_GPUS_PER_TASK"}, spec.shape.gpus_per_task);
}

// What an mpirun may start. As in Slurm, a job that counts no tasks has one for each task's worth
// of its CPUs, which are more than it asked for on whole nodes.
std::vector<std::uint32_t> task_slots(const Job& job) {
  const Shape& shape = job.spec->shape;
  const bool counted_tasks = shape.tasks || shape.tasks_per_node;
  std::vector<std::uint32_t> slots;
  slots.reserve(job.nodes.size());
  for (const NodeShare& node : job.nodes) {
    const auto cpus = static_cast<std::uint32_t>(node.resources.cpus);
    slots.push_back(counted_tasks ? node.tasks
                                  : std::max(node.tasks, cpus / shape.cpus_per_task.value_or(1)));
  }
  return slots;
}

std::string_view name_of(std::string_view entry) { return entry.substr(0, entry.find('=')); }

}  // namespace

Environment script_variables(const JobSite& site) {
  const Shape& shape = site.job().spec->shape;
  StepLayout whole;
  for (const NodeShare& node : site.job().nodes) whole.tasks.push_back(node.tasks);
  Variables out = describe_job(site, std::nullopt);
  out.set({"ROTA_NNODES", "SLURM_NNODES"}, whole.tasks.size());
  out.set({"ROTA_NTASKS"}, whole.task_count());
  // Programs take these two as a sign that the user asked for tasks.
  if (shape.tasks || shape.tasks_per_node) {
    out.set({"SLURM_NTASKS", "SLURM_NPROCS"}, whole.task_count());
  }
  const std::vector<std::uint32_t> slots = task_slots(site.job());
  out.set({"SLURM_TASKS_PER_NODE"}, compress_counts(slots));
  describe_request(site.job(), out);
  out.set({"SLURM_NODE_ALIASES"}, "(null)");
  out.set({"SLURM_GTIDS", "SLURM_LOCALID", "SLURM_NODEID", "SLURM_PROCID"}, 0);
  for (std::string& entry : pbs_script_variables(site)) out.add(std::move(entry));
  if (site.one_machine && whole.tasks.size() > 1) {
    for (const std::string_view entry : kOneHostVariables) {
      out.add(entry.ends_with('=')
                  ? compose("{}{}", entry, std::accumulate(slots.begin(), slots.end(), 0U))
                  : std::string{entry});
    }
  }
  return out.take();
}

Environment step_variables(const JobSite& site, const StepLayout& layout) {
  const std::size_t here = site.launch.node_index;
  std::vector<std::string> names;
  std::vector<std::uint32_t> counts;
  Variables out = describe_job(site, layout.cpus_per_task);
  for (std::size_t index = 0; index < layout.tasks.size(); ++index) {
    if (index == here) out.set({"ROTA_NODE_INDEX", "SLURM_NODEID"}, names.size());
    if (layout.tasks[index] == 0) continue;
    names.push_back(site.launch.node_names[index]);
    counts.push_back(layout.tasks[index]);
  }
  out.set({"ROTA_STEP_ID", "SLURM_STEP_ID", "SLURM_STEPID"}, layout.id);
  out.set({"ROTA_STEP_NODELIST", "SLURM_STEP_NODELIST"}, format_host_list(names));
  out.set({"ROTA_NNODES", "SLURM_NNODES", "SLURM_STEP_NUM_NODES"}, names.size());
  out.set({"ROTA_NTASKS", "SLURM_NTASKS", "SLURM_NPROCS", "SLURM_STEP_NUM_TASKS"},
          layout.task_count());
  out.set({"SLURM_TASKS_PER_NODE", "SLURM_STEP_TASKS_PER_NODE"}, compress_counts(counts));
  out.set({"SLURM_GTIDS"}, comma_list(layout.ranks_on(here)));
  if (layout.plane > 0) out.set({"SLURM_DISTRIBUTION"}, layout.plane == 1 ? "cyclic" : "plane");
  if (layout.plane > 1) out.set({"SLURM_DIST_PLANESIZE"}, layout.plane);
  return out.take();
}

Environment task_variables(std::uint32_t rank, std::uint32_t local_rank) {
  Variables out;
  out.set({"ROTA_RANK", "SLURM_PROCID"}, rank);
  out.set({"ROTA_LOCAL_RANK", "SLURM_LOCALID"}, local_rank);
  return out.take();
}

Environment without_job_variables(Environment inherited) {
  bool had_gpus = false;
  std::string scratch;
  for (const std::string_view entry : inherited) {
    had_gpus = had_gpus || entry.starts_with("SLURM_JOB_GPUS=");
    if (entry.starts_with("ROTA_JOB_SCRATCH=")) scratch = entry.substr(entry.find('='));
  }
  std::erase_if(inherited, [had_gpus, &scratch](std::string_view entry) {
    if (entry.starts_with("CUDA_VISIBLE_DEVICES=")) return had_gpus;
    if (entry.starts_with("TMPDIR=") || entry.starts_with("SCRATCHDIR=")) {
      return entry.substr(entry.find('=')) == scratch;
    }
    if (is_mpi_variable(entry) || is_pbs_job_variable(entry) || entry.starts_with("HOSTNAME="))
      return true;
    if (!entry.starts_with("ROTA_") && !entry.starts_with("SLURM")) return false;
    return std::any_of(kJobVariables.begin(), kJobVariables.end(),
                       [entry](std::string_view start) { return entry.starts_with(start); });
  });
  return inherited;
}

Environment overlay(Environment base, const Environment& changes) {
  std::vector<std::string_view> names;
  names.reserve(changes.size());
  for (const std::string& entry : changes) names.push_back(name_of(entry));
  std::sort(names.begin(), names.end());
  std::erase_if(base, [&names](std::string_view entry) {
    return std::binary_search(names.begin(), names.end(), name_of(entry));
  });
  base.insert(base.end(), changes.begin(), changes.end());
  return base;
}

std::string compress_counts(const std::vector<std::uint32_t>& counts) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, end = 0; first < counts.size(); first = end) {
    while (end < counts.size() && counts[end] == counts[first]) ++end;
    runs.push_back(end - first == 1 ? std::to_string(counts[first])
                                    : compose("{}(x{})", counts[first], end - first));
  }
  return join(runs, ",");
}

}  // namespace rota::launch
