#include "sim/scenario.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "model/text.h"

namespace rota::sim {
namespace {

using namespace std::chrono_literals;

// It begins a week, a month and a year.
constexpr std::chrono::sys_days kFirstMonday{2024y / std::chrono::January / 1};

// A replay has no delays, and a trace tells nothing of memory or of what runs on the nodes.
void keep_what_is_replayed(Settings& settings, const Overrides& overrides) {
  settings.kill_grace = settings.cleanup_time = settings.planner.launch_margin = {};
  settings.planner.policy = overrides.policy.value_or(settings.planner.policy);
  settings.planner.slack = overrides.slack.value_or(settings.planner.slack);
  settings.site = {};
  settings.device_rules = {};
  settings.notices = {};
  settings.default_memory_per_cpu = {};
  settings.test_mode = false;
  for (QueueSettings& queue : settings.queues) {
    queue.sealed = queue.ccm = false;
    queue.root = {};
    queue.max_memory = queue.default_memory = std::nullopt;
  }
}

void share_every_node(Scenario& scenario, std::int32_t share) {
  if (share == 1) return;
  NodeSettings& all = scenario.settings.nodes.emplace_back(NodeSettings{.share = share});
  for (const ScenarioNode& node : scenario.nodes) all.names.push_back(node.name);
}

// Their `cpus` are 0 where the file does not say.
std::vector<ScenarioNode> configured_nodes(const Settings& settings) {
  std::vector<ScenarioNode> nodes;
  std::unordered_map<std::string, std::size_t> places;
  const auto node = [&](const std::string& name) -> ScenarioNode& {
    const auto [place, is_new] = places.try_emplace(name, nodes.size());
    return is_new ? nodes.emplace_back(ScenarioNode{name, 0}) : nodes[place->second];
  };
  for (const NodeSettings& entry : settings.nodes) {
    for (const std::string& name : entry.names) {
      ScenarioNode& named = node(name);
      named.cpus = entry.cpus.value_or(named.cpus);
    }
  }
  for (const QueueSettings& queue : settings.queues) std::ranges::for_each(queue.nodes, node);
  return nodes;
}

// Cuts the list to `count`, or fills it with n1, n2 and so on.
void make_nodes_number(std::vector<ScenarioNode>& nodes, std::size_t count, std::int32_t cpus) {
  nodes.resize(std::min(count, nodes.size()));
  std::set<std::string> taken;
  for (const ScenarioNode& node : nodes) taken.insert(node.name);
  for (std::size_t index = 1; nodes.size() < count; ++index) {
    std::string name = compose("n{}", index);
    if (!taken.contains(name)) nodes.push_back({std::move(name), cpus});
  }
}

void choose_nodes(Scenario& scenario, const Trace& trace, bool traces_machine) {
  std::vector<ScenarioNode>& nodes = scenario.nodes = configured_nodes(scenario.settings);
  if (traces_machine) make_nodes_number(nodes, trace.nodes, 0);
  const auto unsized = std::ranges::count(nodes, 0, &ScenarioNode::cpus);
  std::int32_t usual_cpus = 1;
  if (trace.counts_cpus && traces_machine) {
    if (unsized < std::ssize(nodes)) {
      scenario.remarks.emplace_back(
          "--nodes counts this trace's processors, so each is a node of one CPU; leave it out to "
          "use the sizes in [[nodes]]");
    }
    for (ScenarioNode& node : nodes) node.cpus = 1;
  } else if (unsized > 0 && (trace.counts_cpus || !scenario.settings.projects.empty())) {
    const std::int64_t left = trace.nodes - scenario.capacity();
    if (trace.counts_cpus && trace.guess.empty() && left > unsized) {
      usual_cpus = static_cast<std::int32_t>((left + unsized / 2) / unsized);
    }
    scenario.remarks.push_back(compose("assuming {} on each node that has no `cpus` in [[nodes]]",
                                       counted(usual_cpus, "CPU")));
  }
  for (ScenarioNode& node : nodes) node.cpus = node.cpus == 0 ? usual_cpus : node.cpus;
  scenario.by_cpus =
      scenario.by_cpus && std::ranges::any_of(nodes, [](auto& node) { return node.cpus > 1; });
}

void choose_origin(Scenario& scenario, const Trace& trace) {
  const Settings& settings = scenario.settings;
  if (trace.origin) {
    scenario.origin = std::chrono::floor<std::chrono::seconds>(trace.origin->time_since_epoch());
    return;
  }
  const bool dated = trace.jobs.front().submit > kEarliestDate;
  if (!dated) scenario.origin = settings.zone->instant(kFirstMonday).time_since_epoch();
  const auto has_hours = [](const auto& rule) { return !rule.hours.empty(); };
  if (std::ranges::none_of(settings.rights, has_hours) &&
      std::ranges::none_of(settings.queues, has_hours) && settings.projects.empty()) {
    return;
  }
  scenario.remarks.emplace_back(
      dated ? "reading the submit times as seconds since 1970"
            : "the trace has no dates, so its clock starts at 00:00 on Monday 1 January 2024");
}

template <typename Known>
void remark_on_unknown(Scenario& scenario, const Trace& trace, Label TraceJob::*label,
                       const std::vector<Known>& known, std::string_view kind,
                       std::string_view fate) {
  constexpr std::size_t kMostNamed = 8;
  std::map<Label, std::int64_t> uses;
  for (const TraceJob& job : trace.jobs) ++uses[job.*label];
  std::vector<std::string> names;
  std::int64_t jobs = 0;
  for (const auto& [index, count] : uses) {
    const std::string& name = trace.labels[index];
    if (name.empty() || std::ranges::count(known, name, &Known::name) > 0) continue;
    jobs += count;
    if (names.size() <= kMostNamed) {
      names.push_back(names.size() < kMostNamed ? in_quotes(name) : "...");
    }
  }
  if (jobs == 0) return;
  scenario.remarks.push_back(compose("the proposal has no {} {}; for {}, using {}", kind,
                                     join(names, ", "), counted(jobs, "job"), fate));
}

}  // namespace

std::int64_t Scenario::capacity() const {
  std::int64_t total = 0;
  for (const ScenarioNode& node : nodes) total += by_cpus ? node.cpus : 1;
  return total;
}

Scenario plain_scenario(const Trace& trace, const Overrides& overrides) {
  Scenario scenario;
  keep_what_is_replayed(scenario.settings, overrides);
  make_nodes_number(scenario.nodes, trace.nodes, 1);
  share_every_node(scenario, overrides.share);
  return scenario;
}

Scenario proposed_scenario(const Trace& trace, Settings proposal, const Overrides& overrides) {
  Scenario scenario{.settings = std::move(proposal), .by_cpus = trace.counts_cpus, .by_name = true};
  const Settings& settings = scenario.settings;
  keep_what_is_replayed(scenario.settings, overrides);
  choose_nodes(scenario, trace, overrides.nodes || settings.nodes.empty());
  share_every_node(scenario, overrides.share);
  choose_origin(scenario, trace);
  remark_on_unknown(scenario, trace, &TraceJob::queue, settings.queues, "queue",
                    "the queue " + settings.default_queue);
  if (!settings.projects.empty()) {
    remark_on_unknown(scenario, trace, &TraceJob::project, settings.projects, "project",
                      "the owner's first");
  }
  if (std::ranges::any_of(settings.queues, &QueueSettings::urgent)) {
    scenario.remarks.emplace_back("a trace tells of no checkpoint signals, so no job is preempted");
  }
  return scenario;
}

Scenario scenario_without(const Scenario& proposed, const Trace& trace,
                          const Overrides& overrides) {
  if (trace.guess.empty()) return plain_scenario(trace, overrides);
  Scenario scenario{.nodes = proposed.nodes, .by_cpus = proposed.by_cpus};
  keep_what_is_replayed(scenario.settings, overrides);
  share_every_node(scenario, overrides.share);
  return scenario;
}

}  // namespace rota::sim
