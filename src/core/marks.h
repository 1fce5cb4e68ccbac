// Why a node that is there takes no work: an admin's drain, a failed hook, or failing health
// checks. Each is a mark of its own, so a check can never lift or overwrite what an admin set. A
// marked node keeps its running jobs.
#pragma once

#include <string>

#include "core/cluster.h"

namespace rota::core {

// Events.
Result<void> on_drain(Cluster& cluster, const policy::Caller& admin, const std::string& node,
                      const std::string& reason, Time now);
// Lifts a drain and a failed hook's mark. Failing checks are lifted only by passing.
Result<void> on_resume(Cluster& cluster, const policy::Caller& admin, const std::string& node,
                       Time now);
void on_findings(Cluster& cluster, NodeId id, NodeFindings findings, Time now);

void take_findings(Cluster& cluster, NodeStatus& node, NodeFindings findings);
void mark_fault(Cluster& cluster, NodeId id, std::string reason);
Failure no_such_node(const std::string& name);

Time next_health_deadline(const Cluster& cluster);
void review_suspect_nodes(Cluster& cluster);

}  // namespace rota::core
