// What the probes found, as lines for a person and as JSON.
#pragma once

#include <map>

#include "launch/wrapping/reports.h"
#include "model/job.h"

namespace rota::cli {

// `nodes` has each rank's. Ranks with equal traces are told together, those that crashed first.
std::vector<std::string> merged_trace_lines(
    const std::map<std::uint32_t, launch::StackTrace>& traces,
    const std::vector<std::string>& nodes);

// A rank that was killed along with its probe has none.
using Profiles = std::map<std::uint32_t, std::optional<launch::RankProfile>>;

std::vector<std::string> profile_lines(const Profiles& profiles,
                                       const std::vector<std::string>& nodes);
std::string profile_json(const Profiles& profiles, const std::vector<std::string>& nodes);

}  // namespace rota::cli
