// The pool of pseudo-users. It is a counter in the calendar, so a sealed job that starts finds one.
#pragma once

#include "core/cluster.h"

namespace rota::core {

inline constexpr std::string_view kSealedCounter = "%sealed";

// For a sealed job that starts: one that no other job with nodes has.
void give_pseudo_user(Cluster& cluster, Job& job);

}  // namespace rota::core
