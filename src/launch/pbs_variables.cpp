#include "launch/pbs_variables.h"

#include <algorithm>
#include <array>

#include "launch/session/launcher_variables.h"
#include "model/text.h"
#include "os/files.h"

namespace rota::launch {
namespace {

// PBS_O_HOME and its like come with the job's environment, and PBS_DEFAULT is the user's.
constexpr auto kPbsJobVariables = std::to_array<std::string_view>(
    {"PBS_ARRAY", "PBS_ENVIRONMENT=", "PBS_GPUFILE=", "PBS_JOB", "PBS_NODE", "PBS_NP=", "PBS_NUM_",
     "PBS_O_HOST=", "PBS_O_QUEUE=", "PBS_O_WORKDIR=", "PBS_QUEUE=", "PBS_TASKNUM=", "PBS_VERSION=",
     "PBS_VNODENUM=", "PBS_WALLTIME="});

bool is_pbs_job(const JobSite& site) { return site.job().spec->dialect != Dialect::Slurm; }

std::uint64_t slots_before(const JobSite& site, std::size_t node_index) {
  std::uint64_t slots = 0;
  for (std::size_t index = 0; index < node_index; ++index) slots += site.job().nodes[index].tasks;
  return slots;
}

void describe_torque_job(const JobSite& site, Environment& out) {
  const Job& job = site.job();
  out.push_back("PBS_SERVER=" + site.launch.cluster_name);
  out.push_back("PBS_O_SERVER=" + site.launch.cluster_name);
  out.emplace_back("PBS_VERSION=TORQUE-6.1.3");
  out.push_back(compose("PBS_NP={}", slots_before(site, job.nodes.size())));
  out.push_back(compose("PBS_NUM_NODES={}", job.nodes.size()));
  out.push_back(compose("PBS_NUM_PPN={}", job.nodes.front().tasks));
  out.push_back(
      compose("PBS_WALLTIME={}", std::chrono::floor<std::chrono::seconds>(run_limit(job)).count()));
  if (job.task) out.push_back(compose("PBS_ARRAYID={}", job.task->index));
  if (const std::string path = pbs_gpu_file(site); !path.empty())
    out.push_back("PBS_GPUFILE=" + path);
}

void describe_pro_job(const JobSite& site, Environment& out) {
  const Job& job = site.job();
  out.push_back("PBS_JOBDIR=" + (job.spec->no_shared_files ? site.scratch : job.spec->directory));
  if (!job.spec->project.empty()) out.push_back("PBS_ACCOUNT=" + job.spec->project);
  if (!job.task) return;
  out.push_back(compose("PBS_ARRAY_INDEX={}", job.task->index));
  out.push_back(compose("PBS_ARRAY_ID={}[].{}", number(job.task->array), site.launch.cluster_name));
}

}  // namespace

Environment pbs_job_variables(const JobSite& site) {
  if (!is_pbs_job(site)) return {};
  const Job& job = site.job();
  const JobSpec& spec = *job.spec;
  const std::string id = job.task ? compose("{}[{}]", number(job.task->array), job.task->index)
                                  : std::to_string(number(job.id));
  const bool numbered = job.task && spec.dialect == Dialect::Torque;
  Environment out = {
      compose("PBS_JOBID={}.{}", id, site.launch.cluster_name),
      compose("PBS_JOBNAME={}{}", spec.name, numbered ? compose("-{}", job.task->index) : ""),
      compose("PBS_ENVIRONMENT=PBS_{}", spec.interactive ? "INTERACTIVE" : "BATCH"),
      "PBS_QUEUE=" + spec.queue,
      "PBS_O_QUEUE=" + spec.queue,
      "PBS_O_HOST=" + spec.submit_host,
      "PBS_O_WORKDIR=" + spec.submit_directory,
      "PBS_NODEFILE=" + (site.ccm_folder.empty() ? site.node_file : site.ccm_folder + "/nodes"),
      compose("PBS_NODENUM={}", site.launch.node_index)};
  (spec.dialect == Dialect::Torque ? describe_torque_job : describe_pro_job)(site, out);
  return out;
}

Environment pbs_script_variables(const JobSite& site) {
  if (!is_pbs_job(site)) return {};
  const JobSpec& spec = *site.job().spec;
  Environment out = {"PBS_TASKNUM=1",
                     compose("PBS_VNODENUM={}", slots_before(site, site.launch.node_index))};
  if (!spec.interactive) out.emplace_back("ENVIRONMENT=BATCH");
  if (spec.dialect != Dialect::PbsPro) return out;
  const auto asked =
      std::ranges::find(spec.annotations, "Resource_List.ompthreads", &Annotation::name);
  const std::string threads = asked != spec.annotations.end()
                                  ? asked->value
                                  : std::to_string(spec.shape.cpus_per_task.value_or(1));
  out.insert(out.end(), {"NCPUS=" + threads, "OMP_NUM_THREADS=" + threads});
  return out;
}

Environment pbs_task_variables(const JobSite& site, std::uint32_t local_rank) {
  if (!is_pbs_job(site)) return {};
  const std::uint64_t slot = slots_before(site, site.launch.node_index) + local_rank;
  // The script is task 1.
  return {compose("PBS_VNODENUM={}", slot), compose("PBS_TASKNUM={}", slot + 2)};
}

bool is_pbs_job_variable(std::string_view entry) {
  return entry.starts_with("PBS_") &&
         std::ranges::any_of(kPbsJobVariables,
                             [entry](std::string_view start) { return entry.starts_with(start); });
}

void adapt_to_pbs_job(Environment& environment) {
  if (value_in(environment, "PBS_JOBID").empty()) return;
  Environment changes;
  for (const std::string_view name : {"OMPI_MCA_plm", "OMPI_MCA_ras", "PRTE_MCA_plm"}) {
    const std::string_view choice = value_in(environment, name);
    if (choice.empty()) changes.push_back(compose("{}=^tm", name));
    if (choice == "^slurm") changes.push_back(compose("{}=^slurm,tm", name));
  }
  // A login's PATH need not have them, as on a personal cluster.
  if (const Result<std::string> rota = os::program_beside_this("rota")) {
    const std::string folder = os::parent_path(os::parent_path(*rota)) + "/libexec/rota/compat";
    const std::string_view path = value_in(environment, "PATH");
    if (!path.empty() && std::ranges::count(split(path, ':'), folder) == 0)
      changes.push_back(compose("PATH={}:{}", path, folder));
  }
  environment = overlay(std::move(environment), changes);
}

std::string pbs_gpu_file(const JobSite& site) {
  const bool has = site.job().spec->dialect == Dialect::Torque && !site.share().gpu_indices.empty();
  return has ? site.node_file + kGpuFileSuffix : "";
}

std::string pbs_gpu_lines(const JobSite& site) {
  std::string lines;
  for (std::size_t index = 0; index < site.job().nodes.size(); ++index) {
    for (const std::uint32_t gpu : site.job().nodes[index].gpu_indices)
      lines += compose("{}-gpu{}\n", site.launch.node_names[index], gpu);
  }
  return lines;
}

}  // namespace rota::launch
