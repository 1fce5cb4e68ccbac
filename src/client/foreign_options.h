// Slurm's job options that have no effect in Rota. None is ignored silently: one that would change
// where or how the job runs is refused, and the others leave a warning.
#pragma once

#include <string>
#include <vector>

#include "client/option_parser.h"

namespace rota::client {

// `warnings` must outlive the table.
void add_foreign_options(std::vector<Option>& table, std::vector<std::string>& warnings);

}  // namespace rota::client
