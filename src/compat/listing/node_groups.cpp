#include "compat/listing/node_groups.h"

#include <algorithm>
#include <map>
#include <string>

#include "model/text.h"

namespace rota::compat::listing {
namespace {

using StateBase = SlurmNodeState::Base;
using StateTest = bool (*)(const SlurmNodeState&);

bool has_work(const SlurmNodeState& state) {
  return state.base == StateBase::Allocated || state.base == StateBase::Mixed;
}

// Null if Slurm has no such word.
StateTest test_for(const std::string& word) {
  using State = const SlurmNodeState&;
  constexpr std::string_view kLacking =
      " blocked cloud dynamic_future dynamic_norm fail failg failing future futr inval invalid_reg"
      " npc perfctrs planned plnd pow_dn pow_up power_down power_up powering_down"
      " reboot reboot^ reboot_issued reboot_requested unk unknown ";
  const auto is = [padded = ' ' + word + ' '](std::string_view words) {
    return words.find(padded) != std::string_view::npos;
  };
  if (is(" all ")) return [](State) { return true; };
  if (is(" alloc allocated ")) return has_work;
  if (is(" comp completing ")) return [](State state) { return state.completing; };
  if (is(" down ")) return [](State state) { return state.base == StateBase::Down; };
  if (is(" drain ")) return [](State state) { return state.drain; };
  if (is(" drained ")) return [](State state) { return state.drain && !has_work(state); };
  if (is(" draining drng ")) return [](State state) { return state.drain && has_work(state); };
  if (is(" idle ")) return [](State state) { return state.base == StateBase::Idle; };
  if (is(" maint ")) return [](State state) { return state.maintenance; };
  if (is(" no_respond not_responding ")) return [](State state) { return state.not_responding; };
  if (is(" powered_down ")) return [](State state) { return state.powered_down; };
  if (is(" powering_up ")) return [](State state) { return state.powering_up; };
  if (is(" resv reserved ")) return [](State state) { return state.reserved; };
  if (is(" mix mixed ")) {
    return [](State state) { return state.base == StateBase::Mixed && !state.drain; };
  }
  if (is(kLacking)) return [](State) { return false; };
  return nullptr;
}

std::string group_key(const NodeGroup& single, const Layout& layout, bool exact) {
  std::string key;
  for (const Column& column : layout.columns()) {
    if (!column.field->has(exact ? kSplits | kSplitsIfExact : kSplits)) continue;
    key.append(field_of<NodeGroup>(*column.field).text(single)).push_back('\0');
  }
  return key;
}

void drop_repeats(NodeGroup& group) {
  std::vector<GroupedNode>& nodes = group.nodes;
  std::ranges::sort(nodes, {}, &GroupedNode::view);
  nodes.erase(std::ranges::unique(nodes, {}, &GroupedNode::view).begin(), nodes.end());
}

}  // namespace

std::vector<NodeGroup> group_nodes(const ClusterSurvey& survey, const Layout& layout,
                                   const Grouping& grouping) {
  const bool lists_every_queue =
      !grouping.each_node && (layout.shows("Partition") || layout.shows("PartitionName"));
  std::vector<NodeGroup> groups;
  std::map<std::string, std::size_t> places;
  for (const QueueOutline& queue : survey.cluster.queues) {
    if (!grouping.shows_queue(queue)) continue;
    const std::size_t before = groups.size();
    for (const NodeView* view : partition_nodes(queue, survey.nodes)) {
      const GroupedNode node{view, slurm_node_state(*view, survey.reservations)};
      if (!grouping.shows_node(node)) continue;
      NodeGroup single{&survey.cluster, &queue, {node}};
      const std::size_t place =
          grouping.each_node
              ? groups.size()
              : places.try_emplace(group_key(single, layout, grouping.exact), groups.size())
                    .first->second;
      if (place == groups.size()) {
        groups.push_back(std::move(single));
      } else {
        groups[place].nodes.push_back(node);
      }
    }
    if (lists_every_queue && groups.size() == before) groups.push_back({&survey.cluster, &queue});
  }
  std::ranges::for_each(groups, drop_repeats);
  return groups;
}

std::string_view node_state_names() {
  return "allocated completing down drain drained draining idle maint mixed no_respond reserved";
}

Result<std::function<bool(const SlurmNodeState&)>> parse_node_states(std::string_view list) {
  struct Term {
    StateTest test = nullptr;
    bool wanted = true;
  };
  const std::size_t conjunction = list.find_first_of("&+");
  const bool needs_all = conjunction != std::string_view::npos;
  std::vector<Term> terms;
  for (std::string_view word : split(list, needs_all ? list[conjunction] : ',')) {
    if (word.empty()) continue;
    const bool wanted = take_while(word, "~").empty();
    terms.push_back({test_for(lower_case(word)), wanted});
    if (terms.back().test == nullptr) {
      return fail("{} is not a state of nodes; use one of {}", in_quotes(word), node_state_names());
    }
  }
  return [terms, needs_all](const SlurmNodeState& state) {
    const auto holds = [&state](const Term& term) { return term.test(state) == term.wanted; };
    return needs_all ? std::ranges::all_of(terms, holds) : std::ranges::any_of(terms, holds);
  };
}

}  // namespace rota::compat::listing
