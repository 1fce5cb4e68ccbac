// What the health checks look at, and the sentence for each way to fail. A sentence holds no
// reading that drifts, so a node that stays ill says the same at every round.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/site.h"
#include "node/agent/errand.h"

namespace rota::node {

// A check that may hang, and so runs as an errand.
struct Check {
  std::string subject;  // "the mount /home". It tells the checks apart.
  Errand::Work work;
};

std::vector<Check> checks_for(const HealthSettings& settings, const std::string& node_name);
// Empty if it passed.
std::optional<std::string> verdict(const std::string& subject, const ErrandResult& result,
                                   Duration timeout);

// Compares `now` with the most that this node has had, which `file` keeps.
std::optional<std::string> check_size(const Resources& now, const std::string& file);

// A query left here at `asked` and its answer came at `answered`.
std::optional<std::string> check_clock(Time asked, Time controllers, Time answered,
                                       Duration max_skew);

}  // namespace rota::node
