// What srun and salloc say alike, and the exit statuses that SLURM_EXIT_* choose.
#pragma once

#include "cli/run_wording.h"

namespace rota::compat {

class SlurmWording : public cli::RunWording {
 public:
  int bad_usage_status() const override { return 255; }
  int failure_status() const override;
  int busy_status() const override;

  std::string note(std::string_view text) const override;
  std::string error(std::string_view text) const override;
  std::vector<std::string> waiting(const wire::Accepted& accepted) const override;
  std::string started(const JobView& view) const override;

  // Writes `line` to stderr, and returns failure_status().
  int give_up(const std::string& line) const;
};

}  // namespace rota::compat
