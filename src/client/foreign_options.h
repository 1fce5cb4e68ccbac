// Slurm's job options that Rota's own commands have no use for. None is ignored silently: one that
// would change where or how the job runs is handed on to its steps or refused, and the others leave
// a warning. The values of those that are accepted are kept as annotations.
#pragma once

#include <vector>

#include "client/option_parser.h"
#include "model/job_spec.h"

namespace rota::client {

// `spec` must outlive the table.
void add_foreign_options(std::vector<Option>& table, JobSpec& spec);

}  // namespace rota::client
