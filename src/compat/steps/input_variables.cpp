#include "compat/steps/input_variables.h"

#include <array>
#include <cstdlib>
#include <span>

#include "model/text.h"
#include "os/environment.h"

namespace rota::compat {
namespace {

enum class Reading : std::uint8_t {
  Always,
  OutsideJob,  // A job sets it to describe itself.
  Lenient,     // Tasks inherit values that fit only their step, so a bad one is no error.
  Switch,      // The option's value is optional, and the variable may only say yes or no.
};

struct InputVariable {
  const char* name = nullptr;
  std::string_view option;
  Reading reading = Reading::Always;
  const char* twin = nullptr;  // While the two agree, a job has set it and not the user.
};

// Of two for one option, the later wins.
constexpr auto kSrunVariables = std::to_array<InputVariable>({
    {"SLURM_ACCOUNT", "account"},
    {"SLURM_ACCTG_FREQ", "acctg-freq"},
    {"SLURM_BCAST", "bcast"},
    {"SLURM_BURST_BUFFER", "bb"},
    {"SLURM_CLUSTERS", "clusters", Reading::OutsideJob},
    {"SLURM_CONSTRAINT", "constraint"},
    {"SLURM_CORE_SPEC", "core-spec", Reading::OutsideJob},
    {"SLURM_CPU_BIND", "cpu-bind", Reading::Lenient},
    {"SLURM_CPU_FREQ_REQ", "cpu-freq"},
    {"SLURM_CPUS_PER_GPU", "cpus-per-gpu", Reading::OutsideJob},
    {"SLURM_CPUS_PER_TASK", "cpus-per-task", Reading::Always, "ROTA_CPUS_PER_TASK"},
    {"SRUN_CPUS_PER_TASK", "cpus-per-task"},
    {"SLURM_DELAY_BOOT", "delay-boot"},
    {"SLURM_DEPENDENCY", "dependency"},
    {"SLURM_DISTRIBUTION", "distribution", Reading::Lenient},
    {"SLURM_EPILOG", "epilog"},
    {"SLURM_EXACT", "exact"},
    {"SLURM_EXCLUSIVE", "exclusive", Reading::Switch},
    {"SLURM_EXPORT_ENV", "export"},
    {"SRUN_EXPORT_ENV", "export"},
    {"SLURM_GPU_BIND", "gpu-bind"},
    {"SLURM_GPU_FREQ", "gpu-freq"},
    {"SLURM_GPUS", "gpus", Reading::OutsideJob},
    {"SLURM_GPUS_PER_NODE", "gpus-per-node", Reading::OutsideJob},
    {"SLURM_GPUS_PER_TASK", "gpus-per-task", Reading::OutsideJob},
    {"SLURM_GRES", "gres", Reading::OutsideJob},
    {"SLURM_STEP_GRES", "gres"},
    {"SLURM_GRES_FLAGS", "gres-flags"},
    {"SLURM_HINT", "hint"},
    {"SLURM_IMMEDIATE", "immediate"},
    {"SLURM_JOB_NAME", "job-name", Reading::OutsideJob},
    {"SLURM_KILL_BAD_EXIT", "kill-on-bad-exit"},
    {"SLURM_LABELIO", "label"},
    {"SLURM_MEM_BIND", "mem-bind"},
    {"SLURM_MEM_PER_CPU", "mem-per-cpu", Reading::OutsideJob},
    {"SLURM_MEM_PER_GPU", "mem-per-gpu", Reading::OutsideJob},
    {"SLURM_MEM_PER_NODE", "mem", Reading::OutsideJob},
    {"SLURM_MPI_TYPE", "mpi"},
    {"SLURM_NETWORK", "network", Reading::OutsideJob},
    {"SLURM_NNODES", "nodes", Reading::Always, "ROTA_NNODES"},
    {"SLURM_JOB_NUM_NODES", "nodes", Reading::OutsideJob},
    {"SLURM_NO_KILL", "no-kill", Reading::Switch},
    {"SLURM_NPROCS", "ntasks", Reading::Always, "ROTA_NTASKS"},
    {"SLURM_NTASKS", "ntasks", Reading::Always, "ROTA_NTASKS"},
    {"SLURM_NTASKS_PER_CORE", "ntasks-per-core", Reading::OutsideJob},
    {"SLURM_NTASKS_PER_GPU", "ntasks-per-gpu", Reading::OutsideJob},
    {"SLURM_NTASKS_PER_NODE", "ntasks-per-node", Reading::OutsideJob},
    {"SLURM_NTASKS_PER_SOCKET", "ntasks-per-socket", Reading::OutsideJob},
    {"SLURM_OPEN_MODE", "open-mode"},
    {"SLURM_OVERCOMMIT", "overcommit"},
    {"SLURM_OVERLAP", "overlap"},
    {"SLURM_PARTITION", "partition"},
    {"SLURM_POWER", "power"},
    {"SLURM_PROLOG", "prolog"},
    {"SLURM_QOS", "qos"},
    {"SLURM_REMOTE_CWD", "chdir"},
    {"SLURM_WORKING_DIR", "chdir"},
    {"SLURM_REQ_SWITCH", "switches"},
    {"SLURM_RESERVATION", "reservation"},
    {"SLURM_SIGNAL", "signal"},
    {"SLURM_SPREAD_JOB", "spread-job"},
    {"SLURM_STDERRMODE", "error"},
    {"SLURM_STDINMODE", "input"},
    {"SLURM_STDOUTMODE", "output"},
    {"SRUN_ERROR", "error"},
    {"SRUN_INPUT", "input"},
    {"SRUN_OUTPUT", "output"},
    {"SLURM_TASK_EPILOG", "task-epilog"},
    {"SLURM_TASK_PROLOG", "task-prolog"},
    {"SLURM_THREAD_SPEC", "thread-spec", Reading::OutsideJob},
    {"SLURM_THREADS_PER_CORE", "threads-per-core", Reading::OutsideJob},
    {"SLURM_TIMELIMIT", "time"},
    {"SLURM_TRES_BIND", "tres-bind", Reading::OutsideJob},
    {"SLURM_TRES_PER_TASK", "tres-per-task", Reading::OutsideJob},
    {"SLURM_UNBUFFEREDIO", "unbuffered"},
    {"SLURM_USE_MIN_NODES", "use-min-nodes"},
    {"SLURM_WAIT", "wait"},
    {"SLURM_WCKEY", "wckey"},
    {"SLURM_X11", "x11", Reading::Switch},
    {"SRUN_CONTAINER", "container"},
    {"SRUN_CONTAINER_ID", "container-id"},
    {"SRUN_SEGMENT_SIZE", "segment"},
});

constexpr auto kSallocVariables = std::to_array<InputVariable>({
    {"SALLOC_ACCOUNT", "account"},
    {"SALLOC_ACCTG_FREQ", "acctg-freq"},
    {"SALLOC_BELL", "bell"},
    {"SALLOC_BURST_BUFFER", "bb"},
    {"SLURM_CLUSTERS", "clusters"},
    {"SALLOC_CLUSTERS", "clusters"},
    {"SALLOC_CONSTRAINT", "constraint"},
    {"SALLOC_CONTAINER", "container"},
    {"SALLOC_CONTAINER_ID", "container-id"},
    {"SALLOC_CORE_SPEC", "core-spec"},
    {"SALLOC_CPUS_PER_GPU", "cpus-per-gpu"},
    {"SALLOC_DELAY_BOOT", "delay-boot"},
    {"SALLOC_EXCLUSIVE", "exclusive", Reading::Switch},
    {"SALLOC_GPU_BIND", "gpu-bind"},
    {"SALLOC_GPU_FREQ", "gpu-freq"},
    {"SALLOC_GPUS", "gpus"},
    {"SALLOC_GPUS_PER_NODE", "gpus-per-node"},
    {"SALLOC_GPUS_PER_TASK", "gpus-per-task"},
    {"SALLOC_GRES", "gres"},
    {"SALLOC_GRES_FLAGS", "gres-flags"},
    {"SLURM_HINT", "hint"},
    {"SALLOC_HINT", "hint"},
    {"SALLOC_IMMEDIATE", "immediate"},
    {"SALLOC_KILL_CMD", "kill-command"},
    {"SALLOC_MEM_BIND", "mem-bind"},
    {"SALLOC_MEM_PER_CPU", "mem-per-cpu"},
    {"SALLOC_MEM_PER_GPU", "mem-per-gpu"},
    {"SALLOC_MEM_PER_NODE", "mem"},
    {"SALLOC_NETWORK", "network"},
    {"SALLOC_NO_BELL", "no-bell"},
    {"SALLOC_NO_KILL", "no-kill", Reading::Switch},
    {"SALLOC_OVERCOMMIT", "overcommit"},
    {"SALLOC_PARTITION", "partition"},
    {"SALLOC_POWER", "power"},
    {"SALLOC_PROFILE", "profile"},
    {"SALLOC_QOS", "qos"},
    {"SALLOC_REQ_SWITCH", "switches"},
    {"SALLOC_RESERVATION", "reservation"},
    {"SALLOC_SEGMENT_SIZE", "segment"},
    {"SALLOC_SIGNAL", "signal"},
    {"SALLOC_SPREAD_JOB", "spread-job"},
    {"SALLOC_THREAD_SPEC", "thread-spec"},
    {"SALLOC_THREADS_PER_CORE", "threads-per-core"},
    {"SALLOC_TIMELIMIT", "time"},
    {"SALLOC_TRES_BIND", "tres-bind"},
    {"SALLOC_TRES_PER_TASK", "tres-per-task"},
    {"SALLOC_USE_MIN_NODES", "use-min-nodes"},
    {"SALLOC_WAIT_ALL_NODES", "wait-all-nodes"},
    {"SALLOC_WCKEY", "wckey"},
});

// Empty if the variable leaves the option unset.
std::optional<std::string_view> value_for(const client::Option& option, Reading reading,
                                          std::string_view text) {
  if (option.value.empty() || reading == Reading::Switch) {
    if (client::switches_on(text)) return "";
    if (option.value.empty() || text == "0" || lower_case(text) == "no") return std::nullopt;
  }
  if (text.empty() && !option.value.starts_with("[=")) return std::nullopt;
  return text;
}

bool describes_job(const InputVariable& variable, std::string_view text) {
  if (variable.twin != nullptr) return os::own_variable(variable.twin) == text;
  return variable.reading == Reading::OutsideJob && std::getenv("ROTA_NODELIST") != nullptr;
}

Result<void> apply_variables(std::span<const InputVariable> variables,
                             const client::Command& command, client::JobRequest& request) {
  for (const InputVariable& variable : variables) {
    const char* text = std::getenv(variable.name);
    if (text == nullptr || describes_job(variable, text)) continue;
    const client::Option* option = client::find_option(command, variable.option);
    if (option == nullptr) continue;
    const std::optional<std::string_view> value = value_for(*option, variable.reading, text);
    const Result<void> applied = value ? option->apply(*value) : Result<void>{};
    if (!applied && variable.reading != Reading::Lenient)
      return fail("the variable {}: {}", variable.name, applied.error().message);
  }
  request.begin_source();
  return {};
}

}  // namespace

Result<void> apply_srun_variables(const client::Command& command, client::JobRequest& request) {
  return apply_variables(kSrunVariables, command, request);
}

Result<void> apply_salloc_variables(const client::Command& command, client::JobRequest& request) {
  return apply_variables(kSallocVariables, command, request);
}

}  // namespace rota::compat
