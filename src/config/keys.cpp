#include "config/keys.h"

#include <algorithm>
#include <array>

#include "config/rule_values.h"
#include "config/zones.h"
#include "model/text.h"

namespace rota::config {
namespace {

// Agents renew with a third of it left, which must be time enough to do so.
constexpr Duration kShortestCertificate = std::chrono::seconds{3};

Result<void> read_timezone(const Value& value, Settings& settings) {
  Result<void> read = set(settings.timezone, read_text(value, "Europe/Stockholm"));
  if (!read || settings.timezone.empty()) return read;
  return named_zone(settings.timezone).map([&settings](Zone zone) {
    settings.zone = std::make_shared<const Zone>(std::move(zone));
  });
}

Result<std::vector<std::string>> read_queue_users(const Value& value) {
  Result<std::vector<std::string>> people = read_people(value);
  if (people && people->empty()) return fail("it names nobody; name someone, or remove the line");
  return people;
}

template <std::optional<std::int32_t> QueueSettings::*Member>
Result<void> read_queue_count(const Value& value, QueueEntry& entry) {
  return set(entry.settings.*Member, read_count(value, 1));
}

Result<Dialect> read_pbs_dialect(const Value& value) {
  const Result<std::string> word = read_text(value, "torque");
  if (!word) return pass_on(word);
  const std::string dialect = lower_case(*word);
  if (dialect == "torque") return Dialect::Torque;
  if (dialect == "pro" || dialect == "pbspro" || dialect == "openpbs") return Dialect::PbsPro;
  return fail(R"({} is not a dialect; write "torque" or "pro")", in_quotes(*word));
}

constexpr auto kCompatibility = std::to_array<Key<CompatibilitySettings>>({
    {"pbs", [](auto& value, auto& to) { return set(to.pbs, read_pbs_dialect(value)); }},
});

constexpr auto kCluster = std::to_array<Key<Settings>>({
    {"name", [](auto& value, auto& to) { return set(to.cluster_name, read_name(value)); }},
    {"timezone", read_timezone},
    {"test_mode", [](auto& value, auto& to) { return set(to.test_mode, read_flag(value)); }},
    {"node_timeout",
     [](auto& value, auto& to) { return set(to.node_timeout, read_duration(value, kSecond)); }},
    {"shared_files",
     [](auto& value, auto& to) { return set(to.site.shared_files, read_flag(value)); }},
    {"certificate_lifetime",
     [](auto& value, auto& to) {
       return set(to.site.certificate_lifetime, read_duration(value, kShortestCertificate));
     }},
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
    {"scratch", [](auto& value, auto& to) { return set(to.scratch, read_size(value)); }},
    {"max_jobs", [](auto& value, auto& to) { return set(to.max_jobs, read_count(value, 1)); }},
});

constexpr auto kQueue = std::to_array<Key<QueueEntry>>({
    {"default", [](auto& value, auto& to) { return set(to.is_default, read_flag(value)); }},
    {"default_time",
     [](auto& value, auto& to) {
       return set(to.settings.default_time, read_duration(value, kSecond));
     }},
    {"max_time",
     [](auto& value, auto& to) { return set(to.settings.max_time, read_limit(value)); }},
    {"max_nodes", read_queue_count<&QueueSettings::max_nodes>},
    {"max_tasks", read_queue_count<&QueueSettings::max_tasks>},
    {"max_memory",
     [](auto& value, auto& to) { return set(to.settings.max_memory, read_memory(value)); }},
    {"sealed", [](auto& value, auto& to) { return set(to.settings.sealed, read_flag(value)); }},
    {"build", [](auto& value, auto& to) { return set(to.settings.build, read_flag(value)); }},
    {"root", [](auto& value, auto& to) { return set(to.settings.root, read_name(value)); }},
    {"ccm", [](auto& value, auto& to) { return set(to.settings.ccm, read_flag(value)); }},
    {"max_running", read_queue_count<&QueueSettings::max_running>},
    {"default_nodes", read_queue_count<&QueueSettings::default_nodes>},
    {"max_cpus", read_queue_count<&QueueSettings::max_cpus>},
    {"max_queued", read_queue_count<&QueueSettings::max_queued>},
    {"max_running_per_user", read_queue_count<&QueueSettings::max_running_per_user>},
    {"max_queued_per_user", read_queue_count<&QueueSettings::max_queued_per_user>},
    {"max_running_nodes", read_queue_count<&QueueSettings::max_running_nodes>},
    {"nodes", [](auto& value, auto& to) { return set(to.settings.nodes, read_hosts(value)); }},
    {"who", [](auto& value, auto& to) { return set(to.settings.who, read_queue_users(value)); }},
    {"default_memory",
     [](auto& value, auto& to) { return set(to.settings.default_memory, read_memory(value)); }},
    {"whole_nodes",
     [](auto& value, auto& to) { return set(to.settings.whole_nodes, read_flag(value)); }},
    {"priority",
     [](auto& value, auto& to) { return set(to.settings.priority, read_points(value)); }},
    {"urgent", [](auto& value, auto& to) { return set(to.settings.urgent, read_flag(value)); }},
    {"preemptible",
     [](auto& value, auto& to) { return set(to.settings.preemptible, read_flag(value)); }},
    // resolve_hours reads it again, when the periods are known.
    {"hours", [](auto& value, auto&) { return read_hours_words(value).map([](auto&&) {}); }},
});

}  // namespace

std::span<const Key<Settings>> cluster_keys() { return kCluster; }
std::span<const Key<Settings>> planner_keys() { return kPlanner; }
std::span<const Key<Settings>> jobs_keys() { return kJobs; }
std::span<const Key<NodeSettings>> node_keys() { return kNode; }
std::span<const Key<QueueEntry>> queue_keys() { return kQueue; }
std::span<const Key<CompatibilitySettings>> compatibility_keys() { return kCompatibility; }

std::string heading_of(std::string_view key) {
  std::vector<std::string> headings;
  const auto look = [&](const char* heading, auto keys) {
    const auto named = [key](const auto& entry) { return entry.name == key; };
    if (std::ranges::any_of(keys, named)) headings.emplace_back(heading);
  };
  look("[cluster]", cluster_keys());
  look("[planner]", planner_keys());
  look("[jobs]", jobs_keys());
  look("[[nodes]]", node_keys());
  look("[queues.NAME]", queue_keys());
  look("[access]", access_keys());
  look("[containment]", containment_keys());
  look("[ccm]", ccm_keys());
  look("[hooks]", hook_keys());
  look("[health]", health_keys());
  look("[operations.NAME]", operation_keys());
  look("[networks.NAME]", network_keys());
  look("[libraries.NAME]", library_keys());
  look("[[devices]]", device_keys());
  look("[[device_access]]", device_rule_keys());
  look("[sealing]", sealing_keys());
  look("[roots.NAME]", root_keys());
  look("[[rights]]", right_keys());
  look("[priority]", priority_keys());
  look("[projects.NAME]", project_keys());
  look("[accounting]", accounting_keys());
  look("[notices]", notice_keys());
  look("[compatibility]", compatibility_keys());
  return join(headings, " or ");
}

}  // namespace rota::config
