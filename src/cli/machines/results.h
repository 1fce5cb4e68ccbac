// How `rota node` tells what became of each host.
#pragma once

#include <string_view>
#include <vector>

#include "wire/admin_requests.h"

namespace rota::cli {

// `done` comes before the names of those that succeeded. The result is the exit status.
int report_node_results(std::string_view done, const Result<std::vector<wire::NodeResult>>& results,
                        bool json);

std::vector<wire::NodeResult> successes(const std::vector<std::string>& names);

}  // namespace rota::cli
