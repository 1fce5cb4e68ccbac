// SrunStep: turns what only srun can ask for into a request, and then into a step, of `rota run`.
#pragma once

#include "cli/run_step.h"
#include "compat/steps/multi_prog.h"
#include "compat/steps/srun_options.h"

namespace rota::compat {

class SrunStep {
 public:
  SrunStep(SrunOptions& options, const std::vector<std::string>& command)
      : options_(options), shape_(options.run.job.spec.shape), command_(command) {}

  // Before anything is asked of the cluster. `inside` is whether the job exists.
  Result<void> settle_request(bool inside);
  // Once the step has its nodes. It runs the prolog.
  Result<void> settle_step(cli::StepWork& work);
  // Does nothing unless the step got as far as its prolog.
  void run_epilog() const;

 private:
  Result<void> read_multi_prog();
  Result<void> settle_hosts();
  void set_gpus_aside();
  void settle_cpus();
  Result<void> lay_out(launch::Granted& granted) const;
  Result<void> lay_out_as_listed(launch::Granted& granted) const;
  Result<void> settle_gpus(cli::StepWork& work) const;
  Result<void> wrap_tasks(cli::StepWork& work);
  Result<void> run_script(std::string_view option, const std::string& program) const;
  Failure bad_multi_prog(const Error& cause) const;

  SrunOptions& options_;
  Shape& shape_;
  const std::vector<std::string>& command_;
  bool inside_ = false;
  std::string job_name_;
  std::string multi_prog_text_;
  MultiProg multi_prog_;
  std::vector<std::string> rank_hosts_;         // Of an arbitrary distribution.
  std::optional<std::uint32_t> overcommitted_;  // The tasks of a job that was made smaller.
  std::optional<std::uint32_t> gpus_;           // Of a step in a job, in all.
  std::vector<std::string> script_variables_;   // For the prolog and the epilog.
};

}  // namespace rota::compat
