// Sealed queues, build queues and root images: what they give a job, and what they rule out.
#pragma once

#include "model/job.h"
#include "model/settings.h"

namespace rota::policy {

// For a build that names no queue. Comes before apply_queue().
Result<void> choose_build_queue(const Settings& settings, JobSpec& spec);
// Sets `sealed` and the default root, and adds what the user should be told.
Result<void> apply_isolation(const Settings& settings, JobSpec& spec,
                             std::vector<std::string>& remarks);
// Whether these settings still have what an accepted job needs.
Result<void> check_isolation(const Settings& settings, const Job& job);

// Empty for a job that runs in the node's own root.
std::optional<RootImage> root_for(const Settings& settings, const JobSpec& spec);
bool is_pseudo_user(const Settings& settings, UserId user);
User pseudo_user(UserId uid);

}  // namespace rota::policy
