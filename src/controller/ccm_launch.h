// What the launch of a job in cluster compatibility mode has beyond any other.
#pragma once

#include "core/cluster.h"
#include "wire/node_messages.h"

namespace rota::controller {

// The addresses of the job's nodes, and the site's binds for such jobs.
void add_ccm(const core::Cluster& cluster, const Job& job, wire::Launch& launch);

}  // namespace rota::controller
