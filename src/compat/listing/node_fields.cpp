#include <pwd.h>

#include <algorithm>
#include <array>

#include "client/clusters.h"
#include "client/job_defaults.h"
#include "compat/listing/fields.h"
#include "compat/listing/node_groups.h"
#include "compat/slurm_load.h"
#include "compat/slurm_words.h"
#include "model/limits.h"
#include "model/text.h"

namespace rota::compat::listing {
namespace node_fields {
namespace {

using Row = const NodeGroup&;
using Base = SlurmNodeState::Base;

const NodeView& first(Row row) {
  static const NodeView kNone;
  return row.nodes.empty() ? kNone : *row.nodes.front().view;
}

template <auto Member>
std::int64_t least(Row row) {
  std::int64_t found = first(row).total.*Member;
  for (const GroupedNode& node : row.nodes)
    found = std::min<std::int64_t>(found, node.view->total.*Member);
  return found;
}

// "8", or "8+" if some nodes have more.
template <auto Member>
std::string at_least(Row row) {
  const std::int64_t low = least<Member>(row);
  const auto has_more = [low](const GroupedNode& node) { return node.view->total.*Member > low; };
  return compose("{}{}", low, std::ranges::any_of(row.nodes, has_more) ? "+" : "");
}

constexpr auto kFree = &NodeLoad::free_memory;
constexpr auto kLoad = &NodeLoad::load_percent;

// A node that has told no load comes last.
template <auto Member>
std::int64_t reading(const GroupedNode& node) {
  return node.view->load ? *node.view->load.*Member : std::numeric_limits<std::int64_t>::max();
}

template <auto Member>
std::int64_t lowest(Row row) {
  if (row.nodes.empty()) return 0;
  return reading<Member>(*std::ranges::min_element(row.nodes, {}, reading<Member>));
}

// "0.25", or "0.25-3.00" if the nodes differ.
template <auto Text, auto Member>
std::string span_of(Row row) {
  if (row.nodes.empty()) return Text(first(row));
  const auto [low, high] = std::ranges::minmax_element(row.nodes, {}, reading<Member>);
  const std::string text = Text(*low->view);
  return text == Text(*high->view) ? text : compose("{}-{}", text, Text(*high->view));
}

std::string one(Row row) { return row.nodes.empty() ? "0" : "1"; }

struct Census {
  std::int64_t allocated = 0;
  std::int64_t idle = 0;
  std::int64_t other = 0;

  void add(const GroupedNode& node, std::int64_t used, std::int64_t total) {
    allocated += used;
    (node.state.drain || node.state.base == Base::Down ? other : idle) += total - used;
  }
  std::string text() const {
    return compose("{}/{}/{}/{}", allocated, idle, other, allocated + idle + other);
  }
};

Census count_nodes(Row row) {
  Census census;
  for (const GroupedNode& node : row.nodes) {
    const bool works = node.state.base != Base::Down && !node.view->jobs.empty();
    census.add(node, works || node.state.completing ? 1 : 0, 1);
  }
  return census;
}

Census count_cpus(Row row) {
  Census census;
  for (const GroupedNode& node : row.nodes)
    census.add(node, node.view->used.cpus, node.view->total.cpus);
  return census;
}

std::string names(Row row) {
  std::vector<const NodeView*> views;
  views.reserve(row.nodes.size());
  for (const GroupedNode& node : row.nodes) views.push_back(node.view);
  return host_list_of(views);
}

// Slurm tells only whether a draining node has work, not how much.
SlurmNodeState state(Row row) {
  SlurmNodeState found = row.nodes.empty() ? SlurmNodeState{} : row.nodes.front().state;
  if (found.drain && found.base == Base::Mixed) found.base = Base::Allocated;
  return found;
}

template <bool Compact>
std::string state_word(Row row) {
  return row.nodes.empty() ? "n/a" : node_state_word(state(row), Compact);
}

std::string whole_state(Row row) {
  return row.nodes.empty() ? "n/a" : lower_case(node_state_with_flags(state(row)));
}

// Slurm's order: by the flags, and then by the base state.
std::int64_t state_rank(Row row) {
  const SlurmNodeState of = state(row);
  std::int64_t rank = 0;
  for (const bool flag : {of.maintenance, of.not_responding, of.completing, of.drain, of.reserved})
    rank = rank * 2 + (flag ? 1 : 0);
  return rank * 4 + static_cast<std::int64_t>(of.base);
}

NodeMark mark(Row row) { return slurm_node_reason(first(row)).value_or(NodeMark{.at = kNever}); }

std::string marker_with_uid(Row row) {
  const std::string name = mark(row).by;
  const passwd* account = name.empty() ? nullptr : ::getpwnam(name.c_str());
  return account == nullptr ? name : compose("{}({})", name, account->pw_uid);
}

std::string partition(Row row) {
  return row.queue->name + (row.queue->name == row.cluster->default_queue ? "*" : "");
}

std::int64_t queue_place(Row row) { return row.queue - row.cluster->queues.data(); }

std::string time_limit(std::optional<Duration> limit) {
  return limit && *limit < kMaxDuration ? slurm_duration(*limit) : "infinite";
}

std::string job_size(Row row) {
  if (!row.queue->max_nodes) return "1-infinite";
  return *row.queue->max_nodes == 1 ? "1" : compose("1-{}", *row.queue->max_nodes);
}

std::string features(Row row) { return printable(join(first(row).features, ",")); }

std::string gres(Row row, std::int32_t count) {
  return first(row).total.gpus == 0 ? "" : compose("gpu:{}", count);
}

// Slurm tells it only with --clusters.
std::string cluster_name(Row row) {
  return client::cluster_wish().names.empty() ? "" : row.cluster->name;
}

constexpr auto kCpus = &Resources::cpus;

// clang-format off
constexpr auto kFields = std::to_array<Field<NodeGroup>>({
    {{'P', "Partition", "PARTITION", kSplits | kStarred | kByBytes}, partition, queue_place},
    {{'R', "PartitionName", "PARTITION", kSplits | kByBytes},
     [](Row row) { return row.queue->name; }, queue_place},
    {{'l', "Time", "TIMELIMIT", kSplits}, [](Row row) { return time_limit(row.queue->max_time); },
     [](Row row) { return row.queue->max_time.value_or(Duration::max()).count(); }},
    {{'L', "DefaultTime", "DEFAULTTIME", kSplits},
     [](Row row) { return time_limit(row.queue->default_time); },
     [](Row row) { return row.queue->default_time.count(); }},
    {{'s', "Size", "JOB_SIZE", kSplits}, job_size},
    {{'g', "Groups", "GROUPS", kSplits},
     [](Row row) { return printable(join(row.queue->who, ",")); }, nullptr, "all"},
    {{'h', "OverSubscribe Share", "OVERSUBSCRIBE", kSplits},
     [](Row row) -> std::string { return row.queue->whole_nodes ? "EXCLUSIVE" : "NO"; }},
    {{'M', "PreemptMode", "PREEMPT_MODE", kSplits},
     [](Row row) -> std::string { return row.queue->preemptible ? "REQUEUE" : "OFF"; }},
    {{'I', "PriorityJobFactor", "PRIO_JOB_FACTOR", kSplits},
     [](Row row) { return std::to_string(std::max(1, row.queue->priority)); }},

    {{'N', "NodeList", "NODELIST"}, names},
    {{'n', "NodeHost", "HOSTNAMES", kSplits}, [](Row row) { return first(row).name; }},
    {{'o', "NodeAddr", "NODE_ADDR", kSplits}, [](Row row) { return address_of(first(row)).host; }},
    {{0, "Port", "PORT", kSplitsIfExact},
     [](Row row) { return address_of(first(row)).port; }, nullptr, "0"},
    {{'D', "Nodes", "NODES"}, [](Row row) { return std::to_string(row.nodes.size()); }},
    {{'A', "NodeAI", "NODES(A/I)"}, [](Row row) {
       const Census census = count_nodes(row);
       return compose("{}/{}", census.allocated, census.idle); }},
    {{'F', "NodeAIOT", "NODES(A/I/O/T)"}, [](Row row) { return count_nodes(row).text(); }},
    {{'C', "CPUsState", "CPUS(A/I/O/T)"}, [](Row row) { return count_cpus(row).text(); }},
    {{'t', "StateCompact", "STATE", kSplits}, state_word<true>, state_rank},
    {{'T', "StateLong", "STATE", kSplits}, state_word<false>, state_rank},
    {{0, "StateComplete", "STATECOMPLETE", kSplits}, whole_state, state_rank},
    {{'E', "Reason", "REASON", kSplits | kByBytes},
     [](Row row) { return printable(mark(row).reason); }, nullptr, "none"},
    {{'H', "TimeStamp", "TIMESTAMP", kSplits}, [](Row row) { return slurm_time(mark(row).at); },
     [](Row row) { return mark(row).at.time_since_epoch().count(); }},
    {{'u', "User", "USER", kSplits}, [](Row row) { return mark(row).by; }, nullptr, "Unknown"},
    {{'U', "UserLong", "USER", kSplits}, marker_with_uid, nullptr, "Unknown"},
    {{'c', "CPUs", "CPUS", kSplitsIfExact}, at_least<kCpus>, least<kCpus>},
    {{'X', "Sockets", "SOCKETS", kSplitsIfExact}, at_least<kCpus>, least<kCpus>},
    {{'Y', "Cores", "CORES"}, one},
    {{'Z', "Threads", "THREADS"}, one},
    {{'z', "SocketCoreThread", "S:C:T", kSplitsIfExact},
     [](Row row) { return compose("{0}:{1}:{1}", at_least<kCpus>(row), one(row)); }},
    {{'m', "Memory", "MEMORY", kSplitsIfExact}, at_least<&Resources::memory>},
    {{0, "AllocMem", "ALLOCMEM", kSplits},
     [](Row row) { return std::to_string(first(row).used.memory); }},
    {{'d', "Disk", "TMP_DISK", kSplitsIfExact}, at_least<&Resources::scratch>},
    {{'f', "Features", "AVAIL_FEATURES", kSplits}, features, nullptr, "(null)"},
    {{'b', "features_act", "ACTIVE_FEATURES", kSplits}, features, nullptr, "(null)"},
    {{'G', "Gres", "GRES", kSplits},
     [](Row row) { return gres(row, first(row).total.gpus); }, nullptr, "(null)"},
    {{0, "GresUsed", "GRES_USED", kSplits},
     [](Row row) { return gres(row, first(row).used.gpus); }, nullptr, "(null)"},
    {{'i', "Reservation", "RESERVATION", kSplits},
     [](Row row) { return printable(join(first(row).reservations, ",")); }},
    {{'v', "Version", "VERSION"}, [](Row row) { return row.cluster->release; }},
    {{'V', "Cluster", "CLUSTER"}, cluster_name, nullptr, "N/A"},
    {{'w', "Weight", "WEIGHT"}, one},
    {{'e', "FreeMem", "FREE_MEM", kSplitsIfExact}, span_of<slurm_free_memory, kFree>, lowest<kFree>},
    {{'O', "CPUsLoad", "CPU_LOAD", kSplitsIfExact}, span_of<slurm_cpu_load, kLoad>, lowest<kLoad>},

    {{'a', "Available", "AVAIL"}, nullptr, nullptr, "up"},
    {{'B', "MaxCPUsPerNode", "MAX_CPUS_PER_NODE"}, nullptr, nullptr, "UNLIMITED"},
    {{'p', "PriorityTier Priority", "PRIO_TIER"}, nullptr, nullptr, "1"},
    {{'r', "Root", "ROOT"}, nullptr, nullptr, "no"},
    {{'S', "AllocNodes", "ALLOCNODES"}, nullptr, nullptr, "all"},
    {{0, "Comment", "COMMENT"}, nullptr, nullptr, "(null)"},
    {{0, "Extra", "EXTRA"}, nullptr, nullptr, "(null)"},
});
// clang-format on

}  // namespace
}  // namespace node_fields

Catalog node_catalog() {
  Catalog catalog{"sinfo", "node",
                  "%a|%b|%c|%d|%e|%f|%g|%h|%l|%m|%n|%o|%p|%r|%s|%t|%u|%v|%w|%z|%A |%B |%C |%D |%E |"
                  "%F |%G |%H |%I |%L |%M |%N |%O |%P |%R |%S |%T |%U |%V |%X |%Y |%Z "};
  catalog.add<NodeGroup>(node_fields::kFields);
  return catalog;
}

}  // namespace rota::compat::listing
