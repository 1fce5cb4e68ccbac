// Why a job waits: as a value for programs, and as words for its owner.
#pragma once

#include "core/cluster.h"
#include "model/views.h"

namespace rota::core {

// What of the site's rules keeps a job with this standing from starting now, counters aside.
std::optional<WaitReason> reason_by_rules(const Cluster& cluster, const Job& job,
                                          const plan::Standing& standing);

// Fills in the reason, and what the plan expects of the job. The explanation brings the terms of
// its priority too.
void describe_wait(const Cluster& cluster, JobView& view, bool with_explanation);

}  // namespace rota::core
