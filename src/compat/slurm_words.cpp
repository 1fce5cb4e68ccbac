#include "compat/slurm_words.h"

#include <grp.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <map>

#include "cli/job_text.h"
#include "model/annotations.h"
#include "model/limits.h"
#include "model/local_time.h"
#include "model/text.h"

namespace rota::compat {
namespace {

constexpr std::string_view kStatesRotaLacks =
    " BF BOOT_FAIL CF CONFIGURING DL DEADLINE PR PREEMPTED RD RESV_DEL_HOLD RF REQUEUE_FED RH"
    " REQUEUE_HOLD RQ REQUEUED RS RESIZING RV REVOKED SI SIGNALING SE SPECIAL_EXIT SO STAGE_OUT ST"
    " STOPPED S SUSPENDED ";

// The nearer the day, the less is said of it.
const char* relative_time_format(const std::tm& at) {
  const std::tm now = local_fields(wall_clock());
  const int days = (at.tm_year - now.tm_year) * 1000 + at.tm_yday - now.tm_yday;
  if (days == -1) return "Ystday %H:%M";
  if (days == 0) return "%H:%M:%S";
  if (days == 1) return "Tomorr %H:%M";
  if (days < -365 || days > 365) return "%-d %b %Y";
  return days < -1 || days > 6 ? "%-d %b %H:%M" : "%a %H:%M";
}

}  // namespace

std::string_view state_code(JobState state) {
  switch (state) {
    case JobState::Pending: return "PD";
    case JobState::Running: return "R";
    case JobState::Completing: return "CG";
    case JobState::Completed: return "CD";
    case JobState::Failed: return "F";
    case JobState::Cancelled: return "CA";
    case JobState::Timeout: return "TO";
    case JobState::NodeFail: return "NF";
    case JobState::OutOfMemory: return "OOM";
  }
  return "F";
}

Result<void> add_slurm_states(std::string_view list, std::vector<JobState>& states) {
  for (const std::string_view word : split(list, ',')) {
    const std::string name = upper_case(word);
    if (name == "ALL") {
      for (auto state = JobState::Pending; state <= JobState::OutOfMemory;
           state = successor(state)) {
        states.push_back(state);
      }
    } else if (kStatesRotaLacks.find(compose(" {} ", name)) == std::string_view::npos) {
      const Result<JobState> state = parse_state(word);
      if (!state) return pass_on(state);
      states.push_back(*state);
    }
  }
  return {};
}

std::string_view slurm_reason(const JobView& view) {
  if (view.job.state == JobState::Failed)
    return view.job.exit ? "NonZeroExitCode" : "JobLaunchFailure";
  if (view.job.state == JobState::Timeout) return "TimeLimit";
  if (view.job.state == JobState::NodeFail) return "NodeDown";
  if (view.job.state == JobState::OutOfMemory) return "OutOfMemory";
  switch (view.reason) {
    case WaitReason::None: return "None";
    case WaitReason::Resources: return "Resources";
    case WaitReason::Hours: return "PartitionTimeLimit";
    case WaitReason::Reservation: return "Reservation";
    case WaitReason::UserLimit: return "AssocMaxJobsLimit";
    case WaitReason::Gaps: return "Priority";
    case WaitReason::Quota: return "AssocGrpCPUMinutesLimit";
    case WaitReason::Licenses: return "Licenses";
    case WaitReason::ArrayLimit: return "JobArrayTaskLimit";
    case WaitReason::BeginTime: return "BeginTime";
    case WaitReason::Dependency: return "Dependency";
    case WaitReason::HeldByOwner: return "JobHeldUser";
    case WaitReason::HeldByAdmin: return "JobHeldAdmin";
    case WaitReason::Budget:
    case WaitReason::QueueOrder: return "Priority";
    case WaitReason::QueueLimit: return "QOSGrpJobsLimit";
    case WaitReason::DeviceLimit: return "AssocGrpGRES";
    case WaitReason::Allocation:
    case WaitReason::NodesDown: return "ReqNodeNotAvail";
  }
  return "None";
}

std::string slurm_duration(Duration duration) {
  if (duration >= kMaxDuration) return "UNLIMITED";
  const std::int64_t seconds = std::chrono::floor<std::chrono::seconds>(duration).count();
  const std::int64_t minutes = seconds / 60;
  const std::int64_t hours = minutes / 60;
  if (hours == 0) return compose("{}:{:02}", minutes, seconds % 60);
  if (hours < 24) return compose("{}:{:02}:{:02}", hours, minutes % 60, seconds % 60);
  return compose("{}-{:02}:{:02}:{:02}", hours / 24, hours % 24, minutes % 60, seconds % 60);
}

std::string slurm_clock(Duration duration) {
  if (duration >= kMaxDuration) return "UNLIMITED";
  const std::int64_t seconds = std::chrono::floor<std::chrono::seconds>(duration).count();
  const std::int64_t hours = seconds / 3600;
  const std::string clock =
      compose("{:02}:{:02}:{:02}", hours % 24, seconds / 60 % 60, seconds % 60);
  return hours < 24 ? clock : compose("{}-{}", hours / 24, clock);
}

std::string slurm_time(std::optional<Time> time, std::string_view unset) {
  if (!time || *time >= kNever) return std::string{unset};
  const char* wish = std::getenv("SLURM_TIME_FORMAT");
  const std::string_view format = wish == nullptr ? "" : wish;
  if (format != "relative" && format.find('%') == std::string_view::npos) {
    return cli::local_timestamp(*time, 'T');
  }
  const std::tm at = local_fields(*time);
  std::array<char, 256> text{};
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
  const std::size_t size = std::strftime(
      text.data(), text.size(), format == "relative" ? relative_time_format(at) : wish, &at);
#pragma GCC diagnostic pop
  return {text.data(), size};
}

std::string slurm_size(Mebibytes size, bool convert) {
  if (size == 0) return "0";
  std::string_view units = "MGTP";
  for (; convert && size >= 1024 && size % 512 == 0 && units.size() > 1; units.remove_prefix(1)) {
    if (size % 1024 != 0) return compose("{}.50{}", size / 1024, units[1]);
    size /= 1024;
  }
  return compose("{}{}", size, units[0]);
}

std::string slurm_tres(const Tres& tres, bool convert) {
  std::vector<std::string> parts;
  const auto add = [&parts](std::string_view name, std::int64_t count) {
    if (count != 0) parts.push_back(compose("{}={}", name, count));
  };
  add("cpu", tres.cpus);
  if (tres.memory != 0) parts.push_back("mem=" + slurm_size(tres.memory, convert));
  add("node", tres.nodes);
  add("billing", tres.billing);
  add("gres/" + (tres.device_kind.empty() ? "gpu" : tres.device_kind), tres.devices);
  return join(parts, ",");
}

Tres tres_of(const JobView& view) {
  const Job& job = view.job;
  const Shape& shape = job.spec->shape;
  Tres tres{.cpus = view.cpu_count,
            .nodes = view.node_count,
            .billing = view.cpu_count,
            .device_kind = shape.device_kind};
  for (const NodeShare& share : job.nodes) {
    tres.memory += share.resources.memory;
    tres.devices += share.resources.gpus;
  }
  if (!job.nodes.empty()) return tres;
  tres.memory = shape.memory_per_node
                    ? *shape.memory_per_node * tres.nodes
                    : shape.memory_per_cpu.value_or(job.default_memory_per_cpu) * tres.cpus;
  const std::int64_t tasks = tres.cpus / std::max(1U, shape.cpus_per_task.value_or(1));
  tres.devices =
      shape.gpus_per_node * tres.nodes + shape.gpus_per_task * tasks + shape.gpus_to_spread;
  return tres;
}

std::string slurm_dependency(const Job& job) {
  std::vector<std::string> parts;
  parts.reserve(job.unmet.size());
  for (const Condition& condition : job.unmet)
    parts.push_back(format_condition(condition) + "(unfulfilled)");
  return join(parts, job.spec->dependency.any ? "?" : ",");
}

std::string slurm_task_list(const IndexSet& tasks, std::uint32_t max_running) {
  std::string text = tasks.text();
  const bool is_long_series =
      text.find(',') == std::string::npos && tasks.size() > 5 && tasks.back() - tasks.front() > 10;
  if (tasks.step() != 1 && !is_long_series) {
    text.clear();
    tasks.for_each([&text](std::uint32_t index) { text += std::to_string(index) + ','; });
    if (!text.empty()) text.pop_back();
  }
  const char* wish = std::getenv("SLURM_BITSTR_LEN");
  const std::uint64_t room = parse_unsigned(wish == nullptr ? "" : wish).value_or(64);
  if (room >= 4 && text.size() > room - 3) text = text.substr(0, room - 4) + "...";
  return max_running == 0 ? text : compose("{}%{}", text, max_running);
}

std::uint32_t slurm_priority(const Job& job) {
  constexpr std::int64_t kUsual = std::int64_t{1} << 31U;
  return job.hold != Hold::None ? 0 : static_cast<std::uint32_t>(kUsual + job.spec->priority);
}

std::string group_name(std::uint32_t gid) {
  static std::map<std::uint32_t, std::string> known;  // A look-up may go to a directory server.
  const auto [entry, is_new] = known.try_emplace(gid);
  if (is_new) {
    const group* found = ::getgrgid(gid);
    entry->second = found == nullptr ? std::to_string(gid) : found->gr_name;
  }
  return entry->second;
}

std::string annotation_of(const JobSpec& spec, std::string_view name) {
  const std::string* value = find_annotation(spec, name);
  return value == nullptr ? "" : *value;
}

}  // namespace rota::compat
