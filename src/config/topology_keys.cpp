// The keys of [switches.NAME] and [torus].
#include <array>
#include <map>

#include "config/machine_sections.h"
#include "config/tables.h"
#include "model/topology.h"

namespace rota::config {
namespace {

constexpr std::size_t kMostSwitchLevels = 16;
constexpr std::size_t kMostTorusAxes = 8;
constexpr std::int64_t kMostTorusPlaces = 1'000'000;

Result<std::vector<std::int32_t>> read_torus_shape(const Value& value) {
  const toml::array* sides = value.as_array();
  if (sides == nullptr || sides->empty() || sides->size() > kMostTorusAxes) {
    return fail("write a list of 1 to {} sides, such as [4, 4, 2]", kMostTorusAxes);
  }
  std::vector<std::int32_t> shape;
  std::int64_t places = 1;
  for (const Value& written : *sides) {
    if (auto read = set(shape.emplace_back(), read_count(written, 1)); !read) return pass_on(read);
    places *= shape.back();
    if (places > kMostTorusPlaces) return fail("a torus has at most {} places", kMostTorusPlaces);
  }
  return shape;
}

constexpr auto kSwitchKeys = std::to_array<Key<Switch>>({
    {"nodes", [](auto& value, auto& to) { return set(to.nodes, read_hosts(value)); }},
    {"switches", [](auto& value, auto& to) { return set(to.switches, read_hosts(value)); }},
});

constexpr auto kTorusKeys = std::to_array<Key<Torus>>({
    {"shape", [](auto& value, auto& to) { return set(to.shape, read_torus_shape(value)); }},
    {"nodes", [](auto& value, auto& to) { return set(to.nodes, read_hosts(value)); }},
});

using Uplinks = std::map<std::string_view, std::string_view>;

Result<void> hang(const std::vector<std::string>& names, const Switch& from, Uplinks& uplinks) {
  for (const std::string& name : names) {
    const auto [known, is_new] = uplinks.try_emplace(name, from.name);
    if (is_new || known->second == from.name) continue;
    return fail("{} hangs from both {} and {}; keep one, or describe the two as one switch", name,
                known->second, from.name);
  }
  return {};
}

Result<void> check_way_up(const Switch& from, const Uplinks& uplinks) {
  std::size_t levels = 1;
  for (auto up = uplinks.find(from.name); up != uplinks.end(); up = uplinks.find(up->second)) {
    if (up->second == from.name) {
      return fail("{} is below itself; list under each switch only those below it", from.name);
    }
    if (++levels > kMostSwitchLevels) {
      return fail("{} is more than {} levels down, or below a loop; switches must form a tree",
                  from.name, kMostSwitchLevels);
    }
  }
  return {};
}

Result<void> check_trees(const toml::table& tables, const std::vector<Switch>& switches) {
  Uplinks of_nodes;
  Uplinks of_switches;
  for (const Switch& one : switches) {
    Result<void> valid = hang(one.nodes, one, of_nodes).and_then([&] {
      return hang(one.switches, one, of_switches);
    });
    if (one.nodes.empty() && one.switches.empty()) {
      valid = fail(R"(nothing hangs from {}; add a line such as nodes = "n[1-16]")", one.name);
    }
    for (const std::string& child : one.switches) {
      if (!tables.contains(child)) valid = fail("there is no [switches.{}]; add it", child);
    }
    if (!valid) return fail_at(*tables.get(one.name), valid.error().message);
  }
  for (const Switch& one : switches) {
    const Result<void> valid = check_way_up(one, of_switches);
    if (!valid) return fail_at(*tables.get(one.name), valid.error().message);
  }
  return {};
}

Result<void> check_torus(const Torus& torus) {
  if (torus.shape.empty() || torus.nodes.empty()) {
    return fail(R"([torus] needs two lines, such as shape = [4, 4] and nodes = "n[1-16]")");
  }
  std::size_t places = 1;
  for (const std::int32_t side : torus.shape) places *= static_cast<std::size_t>(side);
  if (places != torus.nodes.size()) {
    return fail(
        "the torus has {} places but {} different nodes; name one for each, even an absent one",
        places, torus.nodes.size());
  }
  return {};
}

Result<void> adopt_topology(const Value& value, Topology topology, Settings& settings) {
  if (settings.planner.topology) {
    return fail_at(value, "the file describes both switches and a torus; keep one");
  }
  settings.planner.topology = std::make_shared<const Topology>(std::move(topology));
  return {};
}

}  // namespace

Result<void> read_switches(const Value& value, Settings& settings) {
  std::vector<Switch> switches;
  return read_named<Switch>(value, {"switches", kSwitchKeys}, switches)
      .and_then([&] { return check_trees(*value.as_table(), switches); })
      .and_then([&] { return adopt_topology(value, {.switches = std::move(switches)}, settings); });
}

Result<void> read_torus(const Value& value, Settings& settings) {
  Torus torus;
  if (auto read = read_table<Torus>(value, "[torus]", kTorusKeys, torus); !read) return read;
  if (const auto valid = check_torus(torus); !valid) return fail_at(value, valid.error().message);
  return adopt_topology(value, {.torus = std::move(torus)}, settings);
}

}  // namespace rota::config
