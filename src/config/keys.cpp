#include "config/keys.h"

#include <algorithm>
#include <array>

namespace rota::config {
namespace {

constexpr Duration kZero{0};
constexpr Duration kSecond = std::chrono::seconds{1};

template <typename Target, typename T>
Result<void> set(Target& target, Result<T> value) {
  if (!value) return pass_on(value);
  target = static_cast<Target>(std::move(*value));
  return {};
}

constexpr auto kCluster = std::to_array<Key<Settings>>({
    {"name", [](auto& value, auto& to) { return set(to.cluster_name, read_name(value)); }},
    {"timezone", [](auto& value, auto& to) { return set(to.timezone, read_timezone(value)); }},
    {"node_timeout",
     [](auto& value, auto& to) { return set(to.node_timeout, read_duration(value, kSecond)); }},
});

constexpr auto kPlanner = std::to_array<Key<Settings>>({
    {"policy", [](auto& value, auto& to) { return set(to.planner.policy, read_policy(value)); }},
    {"slack", [](auto& value, auto& to) { return set(to.planner.slack, read_slack(value)); }},
    {"budget",
     [](auto& value, auto& to) { return set(to.planner.budget, read_duration(value, kZero)); }},
    {"window", [](auto& value, auto& to) { return set(to.planner.window, read_count(value, 1)); }},
});

constexpr auto kJobs = std::to_array<Key<Settings>>({
    {"kill_grace",
     [](auto& value, auto& to) { return set(to.kill_grace, read_duration(value, kZero)); }},
    {"cleanup_time",
     [](auto& value, auto& to) { return set(to.cleanup_time, read_duration(value, kZero)); }},
    {"default_memory_per_cpu",
     [](auto& value, auto& to) { return set(to.default_memory_per_cpu, read_memory(value)); }},
});

constexpr auto kNode = std::to_array<Key<NodeSettings>>({
    {"names", [](auto& value, auto& to) { return set(to.names, read_hosts(value)); }},
    {"cpus", [](auto& value, auto& to) { return set(to.cpus, read_count(value, 1)); }},
    {"memory", [](auto& value, auto& to) { return set(to.memory, read_memory(value)); }},
    {"gpus", [](auto& value, auto& to) { return set(to.gpus, read_count(value, 0)); }},
    {"features", [](auto& value, auto& to) { return set(to.features, read_features(value)); }},
    {"share", [](auto& value, auto& to) { return set(to.share, read_count(value, 1)); }},
});

constexpr auto kQueue = std::to_array<Key<QueueEntry>>({
    {"default", [](auto& value, auto& to) { return set(to.is_default, read_flag(value)); }},
    {"default_time",
     [](auto& value, auto& to) {
       return set(to.settings.default_time, read_duration(value, kSecond));
     }},
    {"max_time",
     [](auto& value, auto& to) { return set(to.settings.max_time, read_limit(value)); }},
});

}  // namespace

std::span<const Key<Settings>> cluster_keys() { return kCluster; }
std::span<const Key<Settings>> planner_keys() { return kPlanner; }
std::span<const Key<Settings>> jobs_keys() { return kJobs; }
std::span<const Key<NodeSettings>> node_keys() { return kNode; }
std::span<const Key<QueueEntry>> queue_keys() { return kQueue; }

std::string_view heading_of(std::string_view key) {
  const auto named = [key](const auto& entry) { return entry.name == key; };
  if (std::ranges::any_of(kCluster, named)) return "[cluster]";
  if (std::ranges::any_of(kPlanner, named)) return "[planner]";
  if (std::ranges::any_of(kJobs, named)) return "[jobs]";
  if (std::ranges::any_of(kNode, named)) return "[[nodes]]";
  if (std::ranges::any_of(kQueue, named)) return "[queues.NAME]";
  return "";
}

}  // namespace rota::config
