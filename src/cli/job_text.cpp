#include "cli/job_text.h"

#include <algorithm>
#include <ctime>

#include "client/option_values.h"
#include "client/paths.h"
#include "client/typing_slips.h"
#include "model/file_pattern.h"
#include "model/host_list.h"
#include "model/local_time.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::cli {

std::string row_tasks(const JobView& view) {
  const std::optional<ArraySpec>& array = view.job.spec->array;
  if (!array) return {};
  const bool ended = has_ended(view.job.state);
  if (ended && view.job.array && !view.job.array->dropped.empty()) {
    return view.job.array->dropped.text();
  }
  const std::string tasks =
      (view.waiting_tasks.empty() ? array->indices : view.waiting_tasks).text();
  return array->max_running == 0 || ended ? tasks : compose("{}%{}", tasks, array->max_running);
}

std::string row_label(const JobView& view) {
  if (!view.job.array) return job_label(view.job);
  return compose("{}_[{}]", number(view.job.id), row_tasks(view));
}

std::string local_timestamp(Time time, char separator) {
  const std::tm at = local_fields(time);
  return compose("{:04}-{:02}-{:02}{}{:02}:{:02}:{:02}", at.tm_year + 1900, at.tm_mon + 1,
                 at.tm_mday, separator, at.tm_hour, at.tm_min, at.tm_sec);
}

std::string time_cell(std::optional<Time> time, Time now) {
  if (!time) return "-";
  const std::string stamp = local_timestamp(*time, ' ');
  const std::size_t clock = stamp.find(' ') + 1;
  return local_timestamp(now, ' ').starts_with(stamp.substr(0, clock)) ? stamp.substr(clock)
                                                                       : stamp;
}

std::string duration_cell(Duration duration) {
  if (duration >= std::chrono::seconds{10}) {
    return format_duration(std::chrono::floor<std::chrono::seconds>(duration));
  }
  return compose("{}.{:02}s", duration.count() / 1000, duration.count() % 1000 / 10);
}

std::string size_cell(std::uint64_t kibibytes) {
  std::uint64_t tenths = kibibytes * 10;
  std::string_view units = "KMGT";
  for (; tenths >= 10240 && units.size() > 1; units.remove_prefix(1))
    tenths = (tenths + 512) / 1024;
  if (tenths % 10 == 0 || tenths >= 1000) return compose("{}{}", (tenths + 5) / 10, units[0]);
  return compose("{}.{}{}", tenths / 10, tenths % 10, units[0]);
}

std::string memory_cell(Mebibytes memory) {
  return memory == 0 ? "0" : size_cell(static_cast<std::uint64_t>(memory) * 1024);
}

std::string count_cell(const JobView& view, std::uint32_t count) {
  return view.redacted && count == 0 ? "-" : std::to_string(count);
}

std::string exit_cell(const Job& job) {
  if (!job.exit) return "-";
  return job.exit->signal != 0 ? client::signal_name(job.exit->signal)
                               : std::to_string(job.exit->code);
}

Duration elapsed(const Job& job, Time now) {
  if (!job.start || job.state == JobState::Pending) return {};
  return std::max(Duration{}, job.end.value_or(now) - *job.start);
}

std::optional<Time> expected_start(const JobView& view) {
  return view.job.start && view.job.state != JobState::Pending ? view.job.start : view.expected;
}

std::optional<Time> whole_second_up(std::optional<Time> time) {
  if (!time) return time;
  return std::chrono::ceil<std::chrono::seconds>(*time);
}

Mebibytes memory_limit(const Job& job) {
  Mebibytes most = 0;
  for (const NodeShare& share : job.nodes) most = std::max(most, share.resources.memory);
  return most;
}

std::string shape_options(const Shape& shape) {
  std::vector<std::string> words;
  const auto add = [&words](std::string_view option, const std::string& value) {
    if (!value.empty()) words.push_back(compose("{}{}", option, client::shell_quoted(value)));
  };
  const auto count = [](std::optional<std::uint32_t> value) {
    return value ? std::to_string(*value) : "";
  };
  add("-N ", count(shape.min_nodes) +
                 (shape.max_nodes > shape.min_nodes ? "-" + count(shape.max_nodes) : ""));
  add("-n ", count(shape.tasks));
  add("--ntasks-per-node=", count(shape.tasks_per_node));
  add("-c ", count(shape.cpus_per_task));
  if (shape.memory_per_node) add("--mem=", format_memory(*shape.memory_per_node));
  if (shape.memory_per_cpu) add("--mem-per-cpu=", format_memory(*shape.memory_per_cpu));
  if (shape.scratch_per_node != 0) add("--tmp=", format_memory(shape.scratch_per_node));
  if (shape.gpus_per_node != 0) {
    add(shape.device_kind.empty() ? "--gpus-per-node=" : "--gres=" + shape.device_kind + ':',
        count(shape.gpus_per_node));
  }
  if (shape.gpus_per_task != 0) add("--gpus-per-task=", count(shape.gpus_per_task));
  add("-C ", client::format_constraint(shape.features));
  add("-w ", format_host_list(shape.named_nodes));
  add("-x ", format_host_list(shape.excluded_nodes));
  add("--network=", shape.network);
  add("-L ", client::format_licenses(shape.licenses));
  if (shape.sharing == Sharing::Exclusive) words.emplace_back("--exclusive");
  if (shape.sharing == Sharing::TimeShared) words.emplace_back("--shared");
  return words.empty() ? "-n 1" : join(words, " ");
}

std::string stream_path(const JobView& view, Stream stream) {
  const Job& job = view.job;
  const JobSpec& spec = *job.spec;
  const std::string& output =
      stream == Stream::Error && !spec.error.empty() ? spec.error : spec.output;
  const std::string& pattern = stream == Stream::Input ? spec.input : output;
  if (pattern.empty() || spec.interactive) return {};
  const bool has_no_id_yet = job.task && job.task->array == job.id;
  if (job.array || (has_no_id_yet && lower_case(pattern).find("%j") != std::string::npos)) {
    return client::absolute_path(spec.directory, pattern);
  }
  return expand_file_pattern(pattern, job,
                             {.node = view.node_names.empty() ? "%N" : view.node_names[0]});
}

int wait_status(const Job& job) {
  if (job.state == JobState::Completed) return 0;
  const int status = job.exit ? job.exit->shell_status() % 256 : 0;
  return status != 0 ? status : 1;
}

}  // namespace rota::cli
