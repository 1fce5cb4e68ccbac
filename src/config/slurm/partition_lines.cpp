// PartitionName lines: nodes, times, people, sharing and memory.
#include <algorithm>

#include "config/slurm/machine.h"
#include "model/limits.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::config::slurm {
namespace {

// For a job that Slurm would let run for ever.
constexpr Duration kStandInTime = std::chrono::days{7};
constexpr std::uint64_t kUsualShare = 4;
constexpr std::uint64_t kMostShare = 32'767;
constexpr std::int64_t kMostNumber = 0xFFFF'FFFF;

void import_times(Partition& partition, Draft& draft) {
  const auto read = [&](std::string_view key) {
    const Setting* setting = partition.record.take(key);
    const auto time = draft.time(setting);
    if (time != Duration::zero()) return time;
    draft.leave_out(setting, "a time of 0 is taken for none");
    return std::optional<Duration>{};
  };
  const auto most = read("maxtime");
  auto usual = read("defaulttime");
  std::string_view origin;
  if (most && (!usual || usual > most)) {
    usual = most;
    origin = "MaxTime, as in Slurm; a shorter one gives earlier promises";
  } else if (!usual) {
    draft.note_change(partition.name,
                      compose("every job needs a time limit, so one that gives none gets {}; set "
                              "default_time to what most jobs need",
                              format_duration(kStandInTime)));
  }
  partition.table.put("default_time", toml_duration(usual.value_or(kStandInTime)), origin);
  if (most) partition.table.put("max_time", toml_duration(*most));
}

// What keeps all users out, if anything does.
const Setting* import_size_and_state(Partition& partition, Draft& draft) {
  const Setting* closing = nullptr;
  const Setting* size = partition.record.take("maxnodes");
  const auto most = draft.number(size, kMostNumber);
  if (most == 0) closing = size;
  if (most > 0 && most <= kMaxCount) partition.table.put("max_nodes", std::to_string(*most));
  const Setting* state = partition.record.take("state");
  if (has_word(state, "down") || has_word(state, "drain") || has_word(state, "inactive")) {
    return state;
  }
  if (!has_word(state, "up")) draft.refuse(state, "it must be UP, DOWN, DRAIN or INACTIVE");
  return closing;
}

void import_people(Partition& partition, Draft& draft) {
  const Setting* closing = import_size_and_state(partition, draft);
  const Setting* groups = partition.record.take("allowgroups");
  const bool root_only = draft.flag(partition.record.take("rootonly")).value_or(false);
  const bool restricted = groups != nullptr && lower_case(groups->value) != "all";
  if (closing == nullptr && !root_only && !restricted) return;
  std::vector<std::string> who{"root"};
  if (closing != nullptr || root_only) {
    draft.note_change(closing, "the queue is open to root alone; to open it, change its `who`");
    if (restricted) draft.leave_out(groups, "the queue is closed; put these in `who` to open it");
  } else {
    for (const std::string_view piece : split(groups->value, ',')) {
      const std::string_view name = trim(piece);
      if (!name.empty() && draft.allows_group(groups, name)) who.push_back(compose("@{}", name));
    }
  }
  partition.table.put("who", toml_list(who));
}

// How many jobs may share one of its nodes.
std::uint64_t import_sharing(Partition& partition, bool linear, Draft& draft) {
  const Setting* setting = partition.record.take("oversubscribe");
  const std::string text = setting == nullptr ? "no" : lower_case(setting->value);
  const std::vector<std::string_view> parts = split(text, ':');
  const std::string_view mode = parts.front();
  std::uint64_t share = 1;
  if (mode == "yes" || mode == "force") {
    share = parts.size() == 1 ? kUsualShare : parse_unsigned(parts.back()).value_or(kMostShare + 1);
  } else if (text != "no" && text != "exclusive") {
    share = kMostShare + 1;
  }
  if (share > kMostShare) draft.refuse(setting, "it must be NO, EXCLUSIVE, YES[:N] or FORCE[:N]");
  if (share > 1) {
    draft.note_change(setting,
                      "it is now the nodes' `share`: only jobs that ask for --oversubscribe are "
                      "time-shared, and they get whole nodes");
  }
  partition.whole_nodes = mode == "exclusive" || (linear && share <= 1);
  if (partition.whole_nodes) {
    partition.table.put("whole_nodes", "true", mode == "exclusive" ? "" : "SelectType");
  }
  return share;
}

void put_shares(const std::vector<std::uint64_t>& shares, const Machine& machine, Draft& draft) {
  std::map<std::uint64_t, std::vector<std::size_t>> by_share;
  for (std::size_t node = 0; node < shares.size(); ++node) {
    if (shares[node] > 1) by_share[shares[node]].push_back(node);
  }
  for (const auto& [share, nodes] : by_share) {
    Table& table = draft.nodes.emplace_back(Table{"[[nodes]]"});
    table.put("names", toml_text(machine.host_list(nodes)));
    table.put("share", std::to_string(share), "OverSubscribe");
  }
}

// Without a default Rota would add the queue main, which has no limits.
void choose_default(std::vector<Partition>& partitions, Draft& draft) {
  if (partitions.empty()) {
    draft.note_default("PartitionName",
                       "with no partition, all jobs go to the built-in queue main");
    return;
  }
  Partition* chosen = nullptr;
  for (Partition& partition : partitions) {
    if (draft.flag(partition.record.take("default")).value_or(false)) chosen = &partition;
  }
  if (chosen == nullptr) {
    chosen = &partitions.front();
    draft.note_change(chosen->name,
                      "Rota needs a default queue, so this one is it; move `default = true` if "
                      "another should be");
  }
  chosen->table.lines.insert(chosen->table.lines.begin(), "default = true");
}

bool gives_whole_nodes(Record& cluster, Draft& draft) {
  const Setting* type = cluster.take("selecttype");
  if (has_word(type, "linear")) return true;
  if (type == nullptr) {
    draft.note_default("SelectType",
                       "jobs share nodes, as in today's Slurm; if yours gave whole nodes, add "
                       "whole_nodes = true to each queue");
  } else if (!has_word(type, "cons_tres") && !has_word(type, "cons_res")) {
    draft.leave_out(type, "jobs share nodes, unless their queue has whole_nodes = true");
  }
  return false;
}

// A partition's default or limit of memory, per CPU or per node, replaces both of the cluster's.
struct MemoryRule {
  const Setting* per_cpu = nullptr;
  const Setting* per_node = nullptr;
};

MemoryRule take_memory_rule(Record& record, std::string_view stem, MemoryRule outer, Draft& draft) {
  const Setting* per_cpu = record.take(compose("{}percpu", stem));
  const Setting* per_node = record.take(compose("{}pernode", stem));
  if (!draft.memory(per_cpu)) per_cpu = nullptr;
  if (!draft.memory(per_node)) return per_cpu == nullptr ? outer : MemoryRule{.per_cpu = per_cpu};
  draft.leave_out(per_cpu, "the amount per node rules it out, as in Slurm");
  return {.per_node = per_node};
}

void put_queue_memory(Partition& partition, MemoryRule usual, MemoryRule most, Draft& draft) {
  draft.leave_out(most.per_cpu, "Rota limits a job's memory per node; set the queue's max_memory");
  if (partition.whole_nodes) {
    for (const Setting* setting : {usual.per_node, most.per_node}) {
      draft.note_change(setting, "in a queue that gives whole nodes a job gets all their memory");
    }
    return;
  }
  const auto limit = draft.memory(most.per_node);
  if (const auto size = draft.memory(usual.per_node)) {
    if (limit && size > limit) draft.note_change(usual.per_node, "it is cut to MaxMemPerNode");
    partition.table.put("default_memory", toml_memory(std::min(*size, limit.value_or(*size))));
  }
  if (limit) partition.table.put("max_memory", toml_memory(*limit));
}

}  // namespace

std::vector<Partition> import_partitions(const std::vector<Entry>& entries, Machine& machine,
                                         Record& cluster, Draft& draft) {
  const bool linear = gives_whole_nodes(cluster, draft);
  std::vector<Partition> partitions;
  std::vector<std::uint64_t> shares(machine.names.size(), 1);
  std::set<std::string_view> names;
  for (const Entry& entry : entries) {
    const std::string& name = entry.name->value;
    if (!names.insert(name).second)
      draft.refuse(entry.name, "an earlier line has it too; join them");
    Partition partition{entry};
    const Setting* list = partition.record.take("nodes");
    partition.nodes = machine.resolve(list, draft);
    const bool everywhere = has_word(list, "all");
    if (!draft.allows_name(entry.name, name)) continue;
    if (partition.nodes.empty() && !everywhere) {
      draft.leave_out(entry.name, "it has no nodes; add the queue when it gets some");
      continue;
    }
    partition.table.heading = compose("[queues.{}]", toml_key(name));
    if (!everywhere) partition.table.put("nodes", toml_text(machine.host_list(partition.nodes)));
    import_times(partition, draft);
    import_people(partition, draft);
    const std::uint64_t share = import_sharing(partition, linear, draft);
    for (const std::size_t node : partition.nodes) shares[node] = std::max(shares[node], share);
    partitions.push_back(std::move(partition));
  }
  put_shares(shares, machine, draft);
  choose_default(partitions, draft);
  return partitions;
}

void import_memory(std::vector<Partition>& partitions, Record& cluster, Draft& draft) {
  const MemoryRule cluster_usual = take_memory_rule(cluster, "defmem", {}, draft);
  const MemoryRule cluster_most = take_memory_rule(cluster, "maxmem", {}, draft);
  std::vector<const Setting*> per_cpu;  // Of each partition where it matters; null if it has none.
  for (Partition& partition : partitions) {
    const MemoryRule usual = take_memory_rule(partition.record, "defmem", cluster_usual, draft);
    const MemoryRule most = take_memory_rule(partition.record, "maxmem", cluster_most, draft);
    put_queue_memory(partition, usual, most, draft);
    if (partition.whole_nodes && usual.per_cpu != cluster_usual.per_cpu) {
      draft.do_without(usual.per_cpu);
    }
    if (!partition.whole_nodes && usual.per_node == nullptr) per_cpu.push_back(usual.per_cpu);
  }
  if (partitions.empty()) {
    for (const Setting* setting :
         {cluster_usual.per_node, cluster_most.per_node, cluster_most.per_cpu}) {
      draft.leave_out(setting, "set default_memory or max_memory under [queues.main]");
    }
  }
  // Rota has one such amount, which the partitions can give it if they agree.
  auto common = draft.memory(per_cpu.empty() ? nullptr : per_cpu.front());
  const auto differs = [&](const Setting* setting) { return draft.memory(setting) != common; };
  if (!common || std::ranges::any_of(per_cpu, differs))
    common = draft.memory(cluster_usual.per_cpu);
  if (common) draft.jobs.put("default_memory_per_cpu", toml_memory(*common), "DefMemPerCPU");
  for (const Setting* setting : per_cpu) {
    if (!differs(setting)) continue;
    draft.leave_out(setting,
                    "all queues share default_memory_per_cpu under [jobs]; a queue can have a "
                    "default_memory on each node");
  }
  if (std::ranges::find(per_cpu, nullptr) != per_cpu.end()) {
    draft.note_default(
        "DefMemPerCPU",
        "a job that names no memory gets its CPUs' share of the leanest node's, not "
        "all that there is; to change that, set default_memory_per_cpu under [jobs]");
  }
}

}  // namespace rota::config::slurm
