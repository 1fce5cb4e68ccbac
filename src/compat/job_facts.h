// What several of the other schedulers' commands say of a job, so that they agree.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/views.h"

namespace rota::compat {

// Slurm's MinJobAge and Torque's keep_completed. Scripts wait for a job until it is unknown.
inline constexpr std::chrono::minutes kEndedJobsShown{5};
// Rota has no qualities of service. This is the one of a job that names none.
inline constexpr std::string_view kOnlyQos = "normal";

// False for an array's own view, which stands for the tasks that have not run.
bool has_run(const JobView& view);
std::optional<Time> eligible_time(const Job& job);
// A waiting job's are those that are expected. The end is kNever if it has no limit.
std::optional<Time> start_time(const JobView& view);
std::optional<Time> end_time(const JobView& view);

ExitStatus script_exit(const Job& job);
// The steps' highest, by wait_status().
ExitStatus derived_exit(const Job& job);
// As wait() would give it.
std::int64_t wait_status(ExitStatus exit);
// "3:0", "0:9".
std::string exit_text(ExitStatus exit);

std::int64_t task_count(const JobView& view);
// OverSubscribe: "OK", "NO" or "YES".
std::string sharing_word(const Shape& shape);
// "gpu:2".
std::string devices_text(const Shape& shape, std::uint32_t count);
std::string qos_of(const JobSpec& spec);

}  // namespace rota::compat
