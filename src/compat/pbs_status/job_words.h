// PBS's words for how a job stands. `cluster` gives the dialect.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/job_text.h"
#include "model/cluster_view.h"
#include "model/views.h"

namespace rota::compat::pbs_status {

// PBS Pro's status for a job that has ended: the low byte of its error number.
inline constexpr int kFinishedJob = 15139 % 256;
// Whether the original would no longer know the job, unless asked for its history.
bool has_left_queue(const Job& job, const ClusterView& cluster, Time now);

// Q, H or W, as the job or the next task of an array waits.
char waiting_letter(const JobView& view);
// One of those, R, E or C; in PBS Pro, F for C, and B and X for an array and a task.
char state_letter(const JobView& view, const ClusterView& cluster);
// n, or some of u (the owner), o (an admin) and s (a dependency).
std::string hold_types(const JobView& view);
// Gives them in that order.
Result<std::string> parse_hold_types(std::string_view text);

// Torque numbers the name of a task.
std::string shown_name(const Job& job, const ClusterView& cluster);
// An array's has no suffix for the task in Torque, and ^array_index^ in PBS Pro.
std::string shown_path(const JobView& view, cli::Stream stream, const ClusterView& cluster);
// Empty for a job that holds no nodes, and never ran to its end.
std::string exec_host(const JobView& view, const ClusterView& cluster);
// Of all of its nodes. 0 if it is not known.
Mebibytes requested_memory(const JobView& view);
// Empty while nobody has measured it, and for a job whose requirements are private.
std::optional<Duration> cpu_time(const JobView& view);
// Empty before it starts.
std::optional<Duration> wall_time(const Job& job, Time now);
std::optional<int> exit_status(const Job& job, const ClusterView& cluster);
// The scheduler's.
std::string comment_on(const JobView& view, const ClusterView& cluster, Time now);

}  // namespace rota::compat::pbs_status
