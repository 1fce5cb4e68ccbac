// Slurm's words for states, reasons, durations and sizes, which other programs parse.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/views.h"

namespace rota::compat {

// Of a field in a format.
inline constexpr std::uint64_t kWidestColumn = 10'000;

// "PD", "R".
std::string_view state_code(JobState state);
// Adds a list such as PD,running or all. Slurm's states that Rota lacks add nothing.
Result<void> add_slurm_states(std::string_view list, std::vector<JobState>& states);
// "Resources", "JobHeldUser", "None".
std::string_view slurm_reason(const JobView& view);
// "0:27", "1-02:00:00", "UNLIMITED".
std::string slurm_duration(Duration duration);
// "00:00:27", "1-02:00:00", "UNLIMITED".
std::string slurm_clock(Duration duration);
// "2027-01-03T09:00:00" in local time, or as $SLURM_TIME_FORMAT says. `unset` for none.
std::string slurm_time(std::optional<Time> time, std::string_view unset = "Unknown");
// "2000M", "4G", "1.50G", "0". Without `convert`, always in M.
std::string slurm_size(Mebibytes size, bool convert = true);
// "cpu=2,mem=4000M,node=1,billing=2,gres/gpu=1". Counts of 0 are left out.
struct Tres {
  std::int64_t cpus = 0;
  Mebibytes memory = 0;
  std::int64_t nodes = 0;
  std::int64_t billing = 0;
  std::int64_t devices = 0;
  std::string device_kind;  // Empty is gpu.
};
std::string slurm_tres(const Tres& tres, bool convert = true);
// What the job holds or held; before its start, what it asks for.
Tres tres_of(const JobView& view);
// "afterok:7(unfulfilled)": what the job still waits for. Empty if nothing.
std::string slurm_dependency(const Job& job);
// "3-9%2", "1,3,5", "1-99:2". Cut to 64 bytes, or as $SLURM_BITSTR_LEN says; 0 there is all.
std::string slurm_task_list(const IndexSet& tasks, std::uint32_t max_running = 0);
// Higher goes first, and only a held job has 0.
std::uint32_t slurm_priority(const Job& job);
// The gid itself if the group has no name.
std::string group_name(std::uint32_t gid);
// The value of an option that is kept only to be shown again, by its long name: "wckey", "qos".
std::string annotation_of(const JobSpec& spec, std::string_view name);

}  // namespace rota::compat
