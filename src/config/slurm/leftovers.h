// Slurm's settings that have no equivalent: those that Rota does not need, and what to do about the
// others.
#pragma once

#include "config/slurm/draft.h"

namespace rota::config::slurm {

enum class Scope : std::uint8_t { Cluster, Node, Partition, Cgroup };

void account_for(const Setting& setting, Scope scope, Draft& draft);
// For all that no translator has taken.
void account_for_rest(const Record& record, Scope scope, Draft& draft);

}  // namespace rota::config::slurm
