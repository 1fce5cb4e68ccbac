// Whether a job may have what it asks for, by the nodes and by the site's rules.
#pragma once

#include <string>
#include <vector>

#include "core/cluster.h"

namespace rota::core {

enum class Scrutiny : std::uint8_t {
  Whole,    // A new job, or one that is to run anew.
  Changes,  // An update: if the job's claim stays as it is, no rule is held against it.
  Forced,   // An admin's update, which only the nodes limit.
};

// Validates `spec`, fills in its defaults, checks that it could and may run, and makes it the spec
// of `job`, which is in no table and has all of its owner's groups. Returns remarks for the user.
Result<std::vector<std::string>> accept_spec(const Cluster& cluster, JobSpec spec, Job& job,
                                             Scrutiny scrutiny);

// Whether its owner may still use the job's queue and project.
Result<void> check_standing(const Cluster& cluster, const Job& job);

}  // namespace rota::core
