#include "client/resource_options.h"

#include <algorithm>

#include "client/gpu_options.h"
#include "client/option_values.h"
#include "model/annotations.h"
#include "model/host_list.h"
#include "model/limits.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::client {

Result<void> set_nodes(JobRequest& request, std::string_view text) {
  const Result<NodeRange> range = parse_node_range(text);
  if (!range) return pass_on(range);
  request.spec.shape.min_nodes = range->least;
  request.spec.shape.max_nodes = range->most;
  return {};
}

Result<void> set_time(JobRequest& request, std::string_view text) {
  const Result<Duration> limit = parse_time_limit(text);
  if (!limit) return pass_on(limit);
  request.spec.limit = *limit;
  // On a command line such limits are everyday tests. A script that has one more likely meant
  // hours.
  const std::vector<std::string_view> parts = split(text, ':');
  const std::uint64_t minutes = parse_unsigned(parts[0]).value_or(0);
  if (request.in_script && minutes >= 1 && parts.size() <= 2 &&
      minutes <= (parts.size() == 1 ? 4 : 2)) {
    request.spec.warnings.push_back(compose("--time={0} is {1}; for hours write --time={0}{2}",
                                            text, format_duration(*limit),
                                            parts.size() == 1 ? "h" : ":00"));
  } else if (*limit == kMaxDuration) {
    request.spec.warnings.push_back(compose("every job has a time limit, so --time={} asks for {}",
                                            text, format_duration(*limit)));
  }
  return {};
}

Result<void> set_memory(JobRequest& request, std::string_view option, std::string_view text) {
  constexpr Mebibytes kSuspiciouslySmall = 64;
  const Result<Mebibytes> size = parse_memory(text);
  if (!size) return pass_on(size);
  if (*size > 0 && *size <= kSuspiciouslySmall && parse_unsigned(text)) {
    request.spec.warnings.push_back(
        compose("--{0}={1} is {1} MiB; for gigabytes write --{0}={1}G", option, text));
  }
  request.memory_per_gpu.reset();
  set_annotation(request.spec, "mem-per-gpu", "");
  Shape& shape = request.spec.shape;
  shape.memory_per_node.reset();
  shape.memory_per_cpu.reset();
  (option == "mem" || *size == 0 ? shape.memory_per_node : shape.memory_per_cpu) = *size;
  return request.choose("memory", option);
}

Result<void> set_cpus_per_task(JobRequest& request, std::string_view text) {
  request.cpus_per_gpu.reset();
  set_annotation(request.spec, "cpus-per-gpu", "");
  return store(request.spec.shape.cpus_per_task, parse_count(text)).and_then([&] {
    return request.choose("cpus", "cpus-per-task");
  });
}

Result<void> set_task_resources(JobRequest& request, std::string_view list) {
  for (const std::string_view item : split(list, ',')) {
    const std::size_t kind = item.starts_with("gres") ? 5 : 0;
    const std::size_t end = item.find_first_of("=:", kind);
    const std::string_view name =
        end == std::string_view::npos ? item : item.substr(kind, end - kind);
    if (end == std::string_view::npos || (name != "cpu" && name != "gpu")) {
      return fail("Rota does not support '{}'; write cpu=COUNT or gres/gpu=COUNT", item);
    }
    std::string count{item.substr(end + 1)};
    std::replace(count.begin(), count.end(), '=', ':');
    const Result<void> set = name == "cpu" ? set_cpus_per_task(request, count)
                                           : set_total_gpus(request, "gpus-per-task", count);
    if (!set) return set;
  }
  set_annotation(request.spec, "tres-per-task", list);
  return {};
}

Result<void> set_exclusive(JobRequest& request, std::string_view text) {
  if (!text.empty()) {
    if (text != "user" && text != "mcs" && text != "exclusive") {
      return fail("'{}' is not a kind of exclusion; write --exclusive", text);
    }
    if (text != "exclusive") {
      request.spec.warnings.push_back(compose("--exclusive={} takes whole nodes", text));
    }
  }
  request.spec.shape.sharing = Sharing::Exclusive;
  return request.choose("sharing", "exclusive");
}

Result<void> set_shared(JobRequest& request, std::string_view /*unused*/) {
  request.spec.shape.sharing = Sharing::TimeShared;
  return request.choose("sharing", "shared");
}

Result<void> set_hosts(std::vector<std::string>& hosts, std::string& file, std::string_view text) {
  hosts.clear();
  file = text.find('/') == std::string_view::npos ? "" : text;
  return text.empty() || !file.empty() ? Result<void>{} : store(hosts, parse_host_list(text));
}

}  // namespace rota::client
