#include "core/device_limits.h"

#include <algorithm>
#include <limits>

#include "core/allocations.h"
#include "core/devices.h"
#include "core/lifecycle.h"
#include "model/text.h"
#include "plan/search.h"
#include "policy/device_rules.h"

namespace rota::core {
namespace {

struct DeviceCounter {
  std::string name;  // After its first letter, it is how `rota why` names the limit.
  std::int32_t capacity = 0;
  bool operator==(const DeviceCounter&) const = default;
};

std::vector<DeviceCounter> device_counters(const Settings& settings, const Job& job) {
  if (!policy::asks_for_devices(job.spec->shape)) return {};
  const DeviceRule* rule = policy::find_device_rule(settings, job);
  std::vector<DeviceCounter> counters;
  if (rule != nullptr && rule->max_per_user) {
    counters.push_back(
        {compose("%{} (as {})", policy::name_limit(*rule, "max_per_user"), job.owner.name),
         *rule->max_per_user});
  }
  if (rule != nullptr && rule->max_in_all) {
    counters.push_back({'%' + policy::name_limit(*rule, "max_in_all"), *rule->max_in_all});
  }
  return counters;
}

std::int64_t most_devices(const plan::Demand& demand) {
  return std::int64_t{demand.per_node.gpus} * demand.max_nodes +
         std::int64_t{demand.per_task.gpus} * demand.tasks;
}

void require_kind(const Settings& settings, const Shape& shape, plan::Demand& demand) {
  std::string feature = device_feature(settings, policy::device_kind(shape));
  if (!feature.empty()) demand.features.push_back({std::move(feature)});
}

Result<void> check_kind(const Settings& settings, const Shape& shape) {
  std::vector<std::string> kinds = {std::string{kGpuKind}};
  for (const DeclaredDevices& declared : settings.site.devices) {
    if (std::ranges::count(kinds, declared.kind) == 0) kinds.push_back(declared.kind);
  }
  const std::string_view kind = policy::device_kind(shape);
  if (std::ranges::count(kinds, kind) > 0) return {};
  return fail("{} is not a generic resource that this cluster has{}", in_quotes(kind),
              suggestion(kind, kinds));
}

// `shape` on the fewest nodes that can run it, with `total` devices spread over them if not 0.
std::optional<Shape> on_fewest_nodes(const Cluster& cluster, Shape shape, std::uint32_t total,
                                     Mebibytes memory_per_cpu) {
  const plan::Demand open = plan::make_demand(shape, memory_per_cpu);
  const plan::Calendar idle = yardstick(cluster).idle_calendar(open);
  const auto most = std::min<std::size_t>(
      total == 0 ? open.max_nodes : std::min(total, shape.tasks.value_or(total)),
      renews_allocations(cluster) ? cluster.borrowing->offer.nodes.size() : cluster.nodes.size());
  for (auto nodes = static_cast<std::uint32_t>(open.min_nodes); nodes <= most; ++nodes) {
    shape.min_nodes = shape.max_nodes = nodes;
    if (total != 0) shape.gpus_per_node = (total + nodes - 1) / nodes;
    plan::Demand demand = plan::make_demand(shape, memory_per_cpu);
    demand.counters.clear();
    require_kind(cluster.settings, shape, demand);
    if (plan::fits_when_idle(idle, idle.claim(demand))) return shape;
  }
  return std::nullopt;
}

}  // namespace

Result<void> settle_devices(const Cluster& cluster, Shape& shape, Mebibytes memory_per_cpu,
                            std::vector<std::string>& remarks) {
  const std::uint32_t total = std::exchange(shape.gpus_to_spread, 0);
  if (!policy::asks_for_devices(shape)) {
    shape.device_kind.clear();
    return {};
  }
  if (Result<void> known = check_kind(cluster.settings, shape); !known) return known;
  const std::string_view kind = policy::device_kind(shape);
  const plan::Demand demand = plan::make_demand(shape, memory_per_cpu);
  const bool uncountable = shape.gpus_per_node != 0 && demand.min_nodes != demand.max_nodes &&
                           policy::has_device_rules(cluster.settings, kind);
  if (total == 0 && !uncountable) return {};
  std::int64_t in_cluster = 0;
  for (const NodeStatus& node : cluster.nodes) in_cluster += node.planned.resources.gpus;
  if (total > in_cluster) {
    return fail("a job with --gpus {} can never run here: the cluster has {} in service", total,
                counted(in_cluster, "GPU"));
  }
  // If there is none, the check for feasibility says what would do.
  const std::optional<Shape> settled = on_fewest_nodes(cluster, shape, total, memory_per_cpu);
  if (!settled) return {};
  const std::int64_t given = std::int64_t{settled->gpus_per_node} * *settled->min_nodes;
  if (total != 0 && given != total) {
    remarks.push_back(compose("each of a job's nodes has as many devices, so it gets {} on {}",
                              policy::counted_devices(given, kind),
                              counted(*settled->min_nodes, "node")));
  }
  shape = *settled;
  return {};
}

Result<void> check_devices(const Cluster& cluster, const Job& job) {
  const Shape& shape = job.spec->shape;
  if (!policy::asks_for_devices(shape)) return {};
  plan::Demand demand = plan_request(cluster, job).demand;
  demand.counters.clear();
  const std::string_view kind = policy::device_kind(shape);
  if (!device_feature(cluster.settings, kind).empty() && !cluster.planner.could_ever_run(demand)) {
    return fail(
        "the nodes with such devices can never run this job with {}; `rota nodes` lists "
        "what they have",
        policy::counted_devices(most_devices(demand), kind));
  }
  return policy::check_device_rights(cluster.settings, job, most_devices(demand));
}

void demand_devices(const Settings& settings, const Job& job, plan::Demand& demand) {
  if (!policy::asks_for_devices(job.spec->shape)) return;
  require_kind(settings, job.spec->shape, demand);
  for (DeviceCounter& counter : device_counters(settings, job)) {
    // A job that was accepted before its limit was lowered runs alone.
    const std::int64_t count = std::min<std::int64_t>(most_devices(demand), counter.capacity);
    demand.counters.push_back({std::move(counter.name), static_cast<std::int32_t>(count)});
  }
}

void open_device_counters(Cluster& cluster, const Job& job) {
  for (DeviceCounter& counter : device_counters(cluster.settings, job)) {
    cluster.planner.set_counter(counter.name, counter.capacity, PromiseCause::AdminChange);
    cluster.limit_counters.insert(std::move(counter.name));
  }
}

void renew_device_counters(Cluster& cluster, const Settings& before) {
  const std::set<std::string> old = std::exchange(cluster.limit_counters, {});
  std::vector<JobId> changed;
  cluster.jobs.scan([&](const Job& job) {
    if (has_ended(job.state) || !policy::asks_for_devices(job.spec->shape)) return true;
    open_device_counters(cluster, job);
    const std::string_view kind = policy::device_kind(job.spec->shape);
    const bool same = device_counters(before, job) == device_counters(cluster.settings, job) &&
                      device_feature(before, kind) == device_feature(cluster.settings, kind);
    if (!same && job.state == JobState::Pending && job.eligible && !job.array)
      changed.push_back(job.id);
    return true;
  });
  // Running jobs may still count against a limit that has been lifted.
  for (const std::string& name : old) {
    if (cluster.limit_counters.contains(name)) continue;
    cluster.planner.set_counter(name, std::numeric_limits<std::int32_t>::max() / 2,
                                PromiseCause::AdminChange);
  }
  for (const JobId id : changed) {
    const Job& job = cluster.jobs.at(id);
    if (job.state != JobState::Pending) continue;
    cluster.planner.change(plan_request(cluster, job), PromiseCause::AdminChange, cluster.now);
    settle(cluster);  // The change may have started others.
  }
}

bool is_device_counter(const std::string& name) {
  return name.starts_with("%max_per_user ") || name.starts_with("%max_in_all ");
}

void withhold_devices(const Cluster& cluster, Job& job) {
  const Settings& settings = cluster.settings;
  const Shape& shape = job.spec->shape;
  if (settings.device_rules.empty()) return;
  for (NodeShare& share : job.nodes) {
    const std::size_t asked = shape.gpus_per_node + std::size_t{shape.gpus_per_task} * share.tasks;
    if (share.gpu_indices.size() <= asked) continue;
    const std::string& name = cluster.node(share.node).record.name;
    if (!policy::has_device_rules(settings, policy::device_kind_on(settings.site, name))) continue;
    share.gpu_indices.resize(asked);
    share.resources.gpus = static_cast<std::int32_t>(asked);
  }
}

}  // namespace rota::core
