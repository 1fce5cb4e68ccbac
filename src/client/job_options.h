// The options that describe a job, with Slurm's letters and meanings. This one table serves every
// command that makes or changes a job, and the directive lines of scripts.
//
// An option that would change where or how a job runs either works or is refused by name. One that
// would not, such as --wckey, is accepted and leaves a warning on the job.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/option_parser.h"
#include "wire/requests.h"

namespace rota::client {

// What the options have said so far.
struct JobRequest {
  JobSpec spec;
  bool hold = false;
  bool login_environment = false;  // Beneath the exported variables.
  bool login_only = false;         // Export nothing unless --export asks.
  std::optional<std::string> wrap;
  std::optional<std::string> exports;
  std::string export_file;  // A path, or the number of a descriptor.
  std::string propagate = "ALL";
  std::optional<std::uint32_t> gpus;  // In all. finish_spec() spreads them over the nodes.
  // finish_spec() turns these into the shape too.
  std::string gpu_type;
  std::optional<std::uint32_t> cpus_per_gpu;
  std::optional<Mebibytes> memory_per_gpu;
  bool task_for_each_gpu = false;
  std::uint32_t least_cpus = 1;  // On each node.
  std::string named_nodes_file;
  std::string excluded_nodes_file;
  // Paths from directives that have a $ or a ~. Slurm takes such a script, so they need not exist.
  std::vector<std::string> unexpanded_paths;
  // For an update, the spec as it was. Its paths were checked by its owner, on another day and
  // perhaps on another host, and are not checked again.
  const JobSpec* earlier = nullptr;

  // Options come from the script, then the environment, then the command line. A later source
  // overrides an earlier one, but one source may not contradict itself.
  struct Choice {
    std::string_view matter;
    std::string_view option;
  };
  std::vector<Choice> choices;  // The current source's.
  bool in_script = false;
  void begin_source() { choices.clear(); }
  // Notes that `option` decides `matter`, which no other option of the same source may then do.
  Result<void> choose(std::string_view matter, std::string_view option);
};

enum class JobKind : std::uint8_t {
  Batch,
  Interactive,  // No --array, --wrap, --requeue or staging.
};

// `own`, followed by the job options, which write to `request`. An entry of `own` hides a job
// option with its name or letter.
std::vector<Option> with_job_options(std::vector<Option> own, JobRequest& request,
                                     JobKind kind = JobKind::Batch);

// Applies the variables that Slurm reads, such as SBATCH_TIMELIMIT, as a source of their own.
Result<void> apply_input_variables(const Command& command, std::string_view prefix,
                                   JobRequest& request);
// Whether a variable with this value sets an option that takes none.
bool switches_on(std::string_view value);

// The spec with its directories and host filled in. Refuses what no cluster could run: options
// that contradict each other, and folders that do not exist.
Result<JobSpec> finish_spec(const JobRequest& request);

// This process's environment as --export selects it, with its umask and soft resource limits.
Result<Payload> capture_context(const JobRequest& request);
Result<void> check_environment_size(const Payload& payload);

}  // namespace rota::client
