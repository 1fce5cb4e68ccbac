// srun's command line: that of `rota run`, and what only Slurm has.
#pragma once

#include "cli/run_options.h"
#include "compat/steps/task_wrapper.h"

namespace rota::compat {

struct SrunOptions {
  cli::RunOptions run;
  TaskWishes task;
  std::string prolog;
  std::string epilog;
  bool multi_prog = false;
  bool preserve_environment = false;
  bool test_only = false;
  bool whole = false;  // -c does not imply --exact.
  bool has_open_mode = false;
  std::string distribution;        // The part about nodes, in lower case. Empty if not given.
  std::string binding;             // As typed.
  std::vector<std::string> hosts;  // Of -w, with their repeats.
};

// Its table writes to `options`.
client::Command srun_command(SrunOptions& options);

// Slurm's srun and salloc do not know the options that only a batch job has.
void drop_batch_options(std::vector<client::Option>& table);
// With --overcommit a job has one task's CPUs on each node. Returns how many tasks were asked for.
std::optional<std::uint32_t> shrink_for_overcommit(Shape& shape);
// Slurm reads a lone `:` as the start of another part of a heterogeneous job.
Result<void> refuse_heterogeneous(const std::vector<std::string>& operands);

}  // namespace rota::compat
