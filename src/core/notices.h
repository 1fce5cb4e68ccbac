// Raises what a job's owner, or the site's script, may want to hear of.
#pragma once

#include <string>

#include "core/cluster.h"

namespace rota::core {

inline void notify_owner(Cluster& cluster, const Job& job, Occasion occasion,
                         std::string note = {}) {
  if (job.spec->notices.occasions.empty() && cluster.settings.notices.script.empty()) return;
  cluster.effects.emplace_back(
      NotifyOwner{std::make_shared<const Job>(job), occasion, std::move(note)});
}

}  // namespace rota::core
