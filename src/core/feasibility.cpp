#include "core/feasibility.h"

#include <algorithm>

#include "core/allocation_demand.h"
#include "core/dimensions.h"
#include "core/nodes.h"
#include "model/host_list.h"
#include "model/natural_order.h"
#include "model/text.h"
#include "plan/search.h"

namespace rota::core {
namespace {

std::string nearest_or_list(const std::string& word, const std::vector<std::string>& known,
                            std::string_view option, std::string_view plural) {
  if (known.empty()) return compose("this cluster has no {}, so leave {} out", plural, option);
  if (const auto nearest = nearest_word(word, known)) return compose("use {} {}", option, *nearest);
  return compose("the {} are {}", plural, join(known, ", "));
}

Result<void> check_node_names(const Cluster& cluster, const Shape& shape) {
  for (const std::vector<std::string>* names : {&shape.named_nodes, &shape.excluded_nodes}) {
    for (const std::string& name : *names) {
      if (find_node(cluster, name)) continue;
      std::vector<std::string> known;
      for (const NodeStatus& node : cluster.nodes) {
        if (!node.record.removed) known.push_back(node.record.name);
      }
      if (known.empty())
        return fail(ErrorKind::NotFound,
                    "there are no nodes to name just now; leave -w and -x out");
      std::ranges::sort(known, naturally_before);
      return fail(ErrorKind::NotFound, "there is no node '{}'; the nodes are {}", printable(name),
                  format_host_list(known));
    }
  }
  return {};
}

Result<void> check_features(const Cluster& cluster, const Shape& shape) {
  std::set<std::string> known;
  for (const NodeStatus& node : cluster.nodes) {
    for (std::string& feature : configured_features(node)) known.insert(std::move(feature));
  }
  if (renews_allocations(cluster)) {
    for (const NodeSettings& entry : cluster.settings.nodes) {
      known.insert(entry.features.begin(), entry.features.end());
    }
  }
  const auto is_known = [&known](const std::string& name) { return known.contains(name); };
  for (const std::vector<std::string>& choices : shape.features) {
    if (std::ranges::any_of(choices, is_known)) continue;
    const std::string name = join(choices, "|");
    return fail("no node has the feature '{}'; {}", printable(name),
                nearest_or_list(name, {known.begin(), known.end()}, "-C", "features"));
  }
  return {};
}

Result<void> check_network(const Cluster& cluster, const Shape& shape) {
  if (shape.network.empty()) return {};
  std::vector<std::string> names;
  for (const Network& network : cluster.settings.site.networks) {
    if (network.name == shape.network) return {};
    names.push_back(network.name);
  }
  return fail("there is no network '{}'; {}", printable(shape.network),
              nearest_or_list(shape.network, names, "--network", "networks"));
}

Result<void> check_licenses(const Cluster& cluster, const Shape& shape) {
  const std::vector<Counted>& known = cluster.settings.licenses;
  for (const Counted& wanted : shape.licenses) {
    const auto license = std::ranges::find(known, wanted.name, &Counted::name);
    if (license == known.end()) {
      std::vector<std::string> names;
      names.reserve(known.size());
      for (const Counted& other : known) names.push_back(other.name);
      return fail("there is no licence '{}'; {}", printable(wanted.name),
                  nearest_or_list(wanted.name, names, "-L", "licences"));
    }
    if (wanted.count > license->count) {
      return fail("-L {0}:{1} is more than the cluster has{3}; use -L {0}:{2}", wanted.name,
                  wanted.count, license->count, cite(cluster.settings, "licenses." + wanted.name));
    }
  }
  return {};
}

std::string describe_nodes(const plan::Calendar& calendar) {
  Resources largest;
  std::int64_t count = 0;
  for (const plan::NodeClass& node_class : calendar.classes()) {
    largest = plan::most_of(largest, node_class.sample.resources);
    count += node_class.size();
  }
  return compose("{} with at most {}, {} of memory and {} each", counted(count, "node"),
                 counted(largest.cpus, "CPU"), format_memory(largest.memory),
                 counted(largest.gpus, "GPU"));
}

// Turns every dimension down to its least, and then each in turn as far up again as it will go.
Failure nearest_request(const Cluster& cluster, const Shape& asked, Mebibytes memory_per_cpu) {
  const plan::Calendar idle = yardstick(cluster).idle_calendar(plan::make_demand(asked, 0));
  const auto fits = [&](const Shape& shape) {
    return plan::fits_when_idle(idle, idle.claim(plan::make_demand(shape, memory_per_cpu)));
  };
  const auto named = static_cast<std::int64_t>(asked.named_nodes.size());
  const auto least_of = [&](const Dimension& dimension) {
    const bool counts_nodes = dimension.option == "-N" || dimension.option == "-n";
    return counts_nodes ? std::max(dimension.least, named) : dimension.least;
  };
  Shape shape = asked;
  for (const Dimension& dimension : dimensions()) {
    if (dimension.get(asked) > least_of(dimension)) dimension.set(shape, least_of(dimension));
  }
  if (!fits(shape)) {
    if (memory_per_cpu > 0 && plan::fits_when_idle(idle, idle.claim(plan::make_demand(shape, 0)))) {
      return fail("no node has the default of {} for a CPU; ask for less with --mem",
                  format_memory(memory_per_cpu));
    }
    return fail(
        "no node meets all of -C, -w, -x and --network at once; drop one (`rota nodes` lists "
        "them)");
  }

  std::vector<std::string> too_much;
  std::vector<std::string> possible;
  for (const Dimension& dimension : dimensions()) {
    const std::int64_t wanted = dimension.get(asked);
    if (wanted <= least_of(dimension)) continue;
    const std::int64_t most = largest_passing(least_of(dimension), wanted, [&](std::int64_t value) {
      Shape trial = shape;
      dimension.set(trial, value);
      // A job never has more nodes than tasks, so keep up with the nodes on trial.
      if (asked.tasks && dimension.option == "-N") trial.tasks.emplace(value);
      return fits(trial);
    });
    dimension.set(shape, most);
    if (most == wanted) continue;
    too_much.push_back(dimension.text(wanted));
    possible.push_back(dimension.text(most));
  }
  if (renews_allocations(cluster)) {
    return fail(
        "a job with {} can never run here: an allocation has {}. The nearest request that can is "
        "{}; or ask for more with `rota up --slurm`",
        join(too_much, " "), describe_offer(*cluster.borrowing), join(possible, " "));
  }
  return fail(
      "a job with {} can never run here: the cluster has {}. The nearest request that can is {}",
      join(too_much, " "), describe_nodes(idle), join(possible, " "));
}

// A job must fit in one allocation, since Slurm may never grant two at once.
Result<void> check_offer(const Cluster& cluster, const Shape& shape, Mebibytes memory_per_cpu) {
  if (Result<void> known = check_features(cluster, shape); !known) return known;
  const Shape size = size_alone(shape);
  if (yardstick(cluster).could_ever_run(plan::make_demand(size, memory_per_cpu))) return {};
  return nearest_request(cluster, size, memory_per_cpu);
}

}  // namespace

Result<void> check_feasible(const Cluster& cluster, const Shape& shape, Mebibytes memory_per_cpu) {
  if (cluster.nodes.empty() && !renews_allocations(cluster))
    return fail("the cluster has no nodes yet; an admin adds them with `rota node add`");
  return check_node_names(cluster, shape)
      .and_then([&] { return check_network(cluster, shape); })
      .and_then([&] { return check_licenses(cluster, shape); })
      .and_then([&]() -> Result<void> {
        if (renews_allocations(cluster)) return check_offer(cluster, shape, memory_per_cpu);
        if (cluster.planner.could_ever_run(plan::make_demand(shape, memory_per_cpu))) return {};
        if (Result<void> known = check_features(cluster, shape); !known) return known;
        return nearest_request(cluster, shape, memory_per_cpu);
      });
}

}  // namespace rota::core
