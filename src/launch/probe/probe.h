// rota-probe's work: runs one rank's program as its child, and reports on it to `rota run`.
#pragma once

#include "model/job.h"

namespace rota::launch::probe {

struct ProbePlan {
  bool debug = false;
  bool profile = false;
  std::vector<std::string> command;
};

Result<ExitStatus> run_probed(const ProbePlan& plan);

}  // namespace rota::launch::probe
