// How `rota power` reports. Both return the exit status, which is a failure if any machine's is.
#pragma once

#include <string_view>
#include <vector>

#include "provision/power/power.h"

namespace rota::cli::admin {

int print_power_states(const std::vector<provision::PowerOutcome>& outcomes, bool json);
// `done` comes before the names of those that changed.
int print_power_changes(const std::vector<provision::PowerOutcome>& outcomes, std::string_view done,
                        bool json);

// For a script whose variable was not set.
Error empty_host_list();

// A line on stderr for each cause, with the machines that it hit. Each pair is name and cause.
int report_bmc_failures(const std::vector<std::pair<std::string, std::string>>& failures);

}  // namespace rota::cli::admin
