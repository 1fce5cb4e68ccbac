// Finds the shorter limit and the smaller size with which a job would start sooner.
#pragma once

#include "core/cluster.h"
#include "model/views.h"

namespace rota::core {

// `draft` is a job that has not been added, and would be expected to start at `expected`.
std::vector<Alternative> find_alternatives(Cluster& cluster, const Job& draft, Time expected);

}  // namespace rota::core
