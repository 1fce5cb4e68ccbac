#include "core/device_limits.h"

#include <algorithm>

#include "core/allocations.h"
#include "core/devices.h"
#include "core/plan_request.h"
#include "model/text.h"
#include "plan/search.h"
#include "policy/device_rules.h"

namespace rota::core {
namespace {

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
    require_device_kind(cluster.settings, shape, demand);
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

void require_device_kind(const Settings& settings, const Shape& shape, plan::Demand& demand) {
  if (!policy::asks_for_devices(shape)) return;
  std::string feature = device_feature(settings, policy::device_kind(shape));
  if (!feature.empty()) demand.features.push_back({std::move(feature)});
}

std::vector<LimitCounter> device_counters(const Settings& settings, const Job& job) {
  if (!policy::asks_for_devices(job.spec->shape)) return {};
  const DeviceRule* rule = policy::find_device_rule(settings, job);
  std::vector<LimitCounter> counters;
  if (rule != nullptr && rule->max_per_user) {
    counters.push_back(
        {compose("%{} (as {})", policy::name_limit(*rule, "max_per_user"), job.owner.name),
         *rule->max_per_user, Measure::Devices, WaitReason::DeviceLimit});
  }
  if (rule != nullptr && rule->max_in_all) {
    counters.push_back({'%' + policy::name_limit(*rule, "max_in_all"), *rule->max_in_all,
                        Measure::Devices, WaitReason::DeviceLimit});
  }
  return counters;
}

std::int64_t most_devices(const plan::Demand& demand) {
  return std::int64_t{demand.per_node.gpus} * demand.max_nodes +
         std::int64_t{demand.per_task.gpus} * demand.tasks;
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
