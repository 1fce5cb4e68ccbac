// NodeName and NodeSet lines, and gres.conf.
#include <algorithm>
#include <numeric>

#include "config/slurm/leftovers.h"
#include "config/slurm/machine.h"
#include "model/host_list.h"
#include "model/limits.h"
#include "model/text.h"

namespace rota::config::slurm {
namespace {

constexpr std::int64_t kMostCpus = 65'535;
constexpr std::int64_t kMostGpus = 1024;
constexpr std::size_t kMostMentions = 10 * kMaxHostListNames;
constexpr std::string_view kDeviceAdvice =
    "declare devices under [[devices]] (see devices.md), and counts of the whole cluster under "
    "[licenses]";

// How many numbers a list such as 0-3,8 holds.
std::int64_t count_listed(const Setting* list, Draft& draft) {
  const auto numbers = parse_host_list(compose("c[{}]", list->value));
  if (!numbers) draft.refuse(list, "it must be a list such as 0-3,8");
  return numbers ? std::ssize(*numbers) : 0;
}

std::optional<std::int64_t> count_cpus(Entry& node, Machine& machine, Draft& draft) {
  bool said = false;
  const auto count = [&](std::string_view key) {
    const auto number = draft.number(node.record.take(key), kMostCpus);
    said = said || number;
    return number == 0 ? 1 : number;
  };
  const Setting* written = node.record.find("cpus");
  const auto cpus = count("cpus");
  const std::int64_t boards = count("boards").value_or(1);
  const std::int64_t cores = count("corespersocket").value_or(1);
  const std::int64_t threads = count("threadspercore").value_or(1);
  auto sockets = count("sockets");
  if (const auto each = count("socketsperboard")) sockets = std::min(boards * *each, kMostCpus);
  if (!said) return {};
  if (!sockets)
    sockets = cpus && *cpus % (cores * threads) == 0 ? *cpus / (cores * threads) : boards;
  const std::int64_t all = *sockets * cores * threads;
  if (all > kMostCpus) draft.refuse(node.name, "sockets, cores and threads make too many CPUs");
  machine.has_threads = machine.has_threads || (threads > 1 && cpus.value_or(all) == all);
  if (!cpus || cpus == all) return all;
  if (cpus == sockets || cpus == *sockets * cores) {
    draft.note_change(written,
                      "Rota's CPUs are hardware threads, so with this count jobs use only part of "
                      "the node; remove `cpus` to use all of it");
    return cpus;
  }
  draft.note_change(written, compose("it does not fit the sockets, cores and threads, so their "
                                     "product, {}, is taken, as Slurm does",
                                     all));
  return all;
}

void import_cpus(Entry& node, Machine& machine, Table& table, Draft& draft) {
  const std::int64_t threads =
      draft.number(node.record.find("threadspercore"), kMostCpus).value_or(1);
  const auto cpus = count_cpus(node, machine, draft);
  const Setting* listed = node.record.take("cpuspeclist");
  const Setting* counted = node.record.take("corespeccount");
  const std::int64_t kept = listed != nullptr
                                ? count_listed(listed, draft)
                                : draft.number(counted, kMostCpus).value_or(0) * threads;
  if (kept > 0) {
    draft.note_change(listed != nullptr ? listed : counted,
                      "so many CPUs are taken off `cpus`, but Rota chooses which stay free");
  }
  if (cpus) {
    table.put("cpus", std::to_string(std::max<std::int64_t>(1, *cpus - kept)));
  } else {
    draft.note_change(node.name,
                      "with no count of CPUs Slurm uses one, and Rota all that it finds; add "
                      "`cpus` to hold it to fewer");
  }
}

// False if the line does not say how much there is.
bool import_node_memory(Entry& node, Table& table, Draft& draft) {
  const Setting* limit = node.record.take("memspeclimit");
  const std::int64_t memory = draft.memory(node.record.take("realmemory")).value_or(1);
  const std::int64_t kept = draft.memory(limit).value_or(0);
  if (kept >= memory) {
    draft.leave_out(limit, "it is not below RealMemory; set reserved_memory under [containment]");
  }
  if (memory == 1) return false;  // Slurm's default, where memory is not counted.
  const bool keeps = kept > 0 && kept < memory;
  table.put("memory", toml_memory(keeps ? memory - kept : memory),
            keeps ? "RealMemory less MemSpecLimit" : "");
  return true;
}

// NAME[:TYPE][:no_consume][:COUNT], ... Returns the types of the GPUs, as they are spelled.
std::set<std::string> import_gres(const Setting* gres, Table& table, Draft& draft) {
  std::set<std::string> types;
  std::int64_t gpus = 0;
  if (gres == nullptr) return types;
  for (const std::string_view word : split(gres->value, ',')) {
    if (trim(word).empty()) continue;
    std::vector<std::string_view> parts = split(trim(word), ':');
    if (lower_case(parts.front()) != "gpu" ||
        lower_case(word).find(":no_consume") != std::string::npos) {
      draft.leave_out(gres,
                      compose("{} is not counted; {}", in_quotes(parts.front()), kDeviceAdvice));
      continue;
    }
    const auto count = parse_unsigned(parts.back());
    if (count) parts.pop_back();
    if (count > std::uint64_t{kMostGpus} || parts.size() > 2) {
      draft.refuse(gres, "it must be a list such as gpu:4 or gpu:a100:4");
      break;
    }
    gpus += static_cast<std::int64_t>(count.value_or(1));
    if (parts.size() == 2 && count != 0U) types.emplace(parts.back());
  }
  if (gpus > 0) table.put("gpus", std::to_string(std::min(gpus, kMostGpus)));
  if (types.size() > 1) {
    draft.note_change(gres,
                      "each type is a feature of the node, but a job may get any of its GPUs");
  }
  return types;
}

std::vector<std::string> node_features(Entry& node, Table& table, Draft& draft) {
  std::vector<std::string> features;
  std::set<std::string> seen;
  const auto add = [&](const Setting* origin, std::string_view name) {
    if (name.empty() || !seen.emplace(name).second) return;
    if (draft.allows_name(origin, name)) features.emplace_back(name);
  };
  const Setting* gres = node.record.take("gres");
  const std::set<std::string> types = import_gres(gres, table, draft);
  if (const Setting* list = node.record.take("features")) {
    for (const std::string_view name : split(list->value, ',')) add(list, trim(name));
  }
  for (const std::string& type : types) {
    add(gres, type);
    // Slurm takes a type in any case, but a feature must match exactly.
    if (std::ranges::count(features, type) > 0) add(gres, lower_case(type));
  }
  if (!features.empty()) {
    table.put("features", toml_list(features), types.empty() ? "" : "with the type of GPU");
  }
  return features;
}

std::vector<std::size_t> add_names(const Setting* list, Machine& machine, Draft& draft) {
  const Result<std::vector<std::string>> names = parse_host_list(list->value);
  if (!names || names->empty()) {
    draft.refuse(list, names ? "it names no node" : names.error().message);
    return {};
  }
  std::vector<std::size_t> added;
  for (const std::string& name : *names) {
    if (!machine.indices.emplace(name, machine.names.size()).second) {
      draft.refuse(list, compose("an earlier line has {} too; keep one of the two", name));
      break;
    }
    added.push_back(machine.names.size());
    machine.names.push_back(name);
  }
  if (machine.names.size() > kMaxHostListNames) {
    draft.refuse(list,
                 compose("that makes more than {} nodes; check the ranges", kMaxHostListNames));
  }
  return added;
}

void import_set(Entry& set, Machine& machine, Draft& draft) {
  std::vector<std::size_t> nodes = machine.resolve(set.record.take("nodes"), draft);
  if (const Setting* feature = set.record.take("features")) {
    const std::vector<std::size_t>& more = machine.by_feature[feature->value];
    if (!machine.mention(more.size(), feature, draft)) return;
    nodes.insert(nodes.end(), more.begin(), more.end());
  }
  machine.sets[set.name->value] = std::move(nodes);
  account_for_rest(set.record, Scope::Node, draft);
}

// At the commas and spaces outside brackets.
std::vector<std::string> list_items(std::string_view text) {
  std::vector<std::string> items{""};
  bool inside = false;
  for (const char letter : text) {
    inside = letter == '[' || (inside && letter != ']');
    if (!inside && (letter == ',' || letter == ' ' || letter == '\t')) {
      items.emplace_back();
    } else {
      items.back() += letter;
    }
  }
  std::erase(items, "");
  return items;
}

Result<std::vector<std::size_t>> nodes_of_item(const std::string& item, const Machine& machine) {
  if (const auto set = machine.sets.find(item); set != machine.sets.end()) return set->second;
  std::vector<std::size_t> nodes;
  if (lower_case(item) == "all") {
    nodes.resize(machine.names.size());
    std::iota(nodes.begin(), nodes.end(), 0);
    return nodes;
  }
  const Result<std::vector<std::string>> names = parse_host_list(item);
  if (!names) return pass_on(names);
  nodes.reserve(names->size());
  for (const std::string& name : *names) {
    const auto found = machine.indices.find(name);
    if (found == machine.indices.end()) {
      return fail("no NodeName or NodeSet line has {}; correct the list, or add such a line", name);
    }
    nodes.push_back(found->second);
  }
  return nodes;
}

}  // namespace

bool Machine::mention(std::size_t count, const Setting* list, Draft& draft) {
  mentioned += count;
  if (mentioned > kMostMentions) {
    draft.refuse(list,
                 compose("the lists of nodes hold more than {} names in all; check their ranges",
                         kMostMentions));
  }
  return !draft.error;
}

std::vector<std::size_t> Machine::resolve(const Setting* list, Draft& draft) {
  std::vector<std::size_t> nodes;
  if (list == nullptr || draft.error) return nodes;
  for (const std::string& item : list_items(list->value)) {
    const Result<std::vector<std::size_t>> more = nodes_of_item(item, *this);
    if (!more) draft.refuse(list, more.error().message);
    if (!more || !mention(more->size(), list, draft)) return {};
    nodes.insert(nodes.end(), more->begin(), more->end());
  }
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

std::string Machine::host_list(const std::vector<std::size_t>& nodes) const {
  std::vector<std::string> chosen;
  chosen.reserve(nodes.size());
  for (const std::size_t node : nodes) chosen.push_back(names[node]);
  return format_host_list(chosen);
}

Machine import_nodes(std::vector<Entry>& nodes, std::vector<Entry>& sets, Draft& draft) {
  Machine machine;
  bool all_have_memory = !nodes.empty();
  for (Entry& node : nodes) {
    const std::vector<std::size_t> added = add_names(node.name, machine, draft);
    if (draft.error) return machine;
    Table& table = draft.nodes.emplace_back(Table{"[[nodes]]"});
    table.put("names", toml_text(machine.host_list(added)));
    import_cpus(node, machine, table, draft);
    all_have_memory = import_node_memory(node, table, draft) && all_have_memory;
    for (const std::string& feature : node_features(node, table, draft)) {
      if (!machine.mention(added.size(), node.name, draft)) return machine;
      std::vector<std::size_t>& having = machine.by_feature[feature];
      having.insert(having.end(), added.begin(), added.end());
    }
    if (const auto disk = draft.memory(node.record.take("tmpdisk"))) {
      table.put("scratch", toml_memory(*disk));
    }
    account_for_rest(node.record, Scope::Node, draft);
  }
  if (all_have_memory) {
    draft.containment.put("reserved_memory", "0", "RealMemory already says what jobs may have");
  }
  for (Entry& set : sets) import_set(set, machine, draft);
  return machine;
}

void import_gres_file(const std::vector<Line>& lines, Draft& draft) {
  for (const Line& line : lines) {
    Record record;
    for (const Setting& setting : line) record.set(setting);
    const Setting* name = record.find("name");
    const Setting* file = record.find("file");
    const Setting* detect = record.find("autodetect");
    if (name != nullptr && !has_word(name, "gpu")) {
      draft.leave_out(name, std::string{kDeviceAdvice});
    } else if (file != nullptr && !file->value.starts_with("/dev/nvidia")) {
      draft.leave_out(file, "Rota finds only NVIDIA's GPUs; declare these under [[devices]]");
    } else if (detect != nullptr && !has_word(detect, "nvml") && !has_word(detect, "nvidia") &&
               !has_word(detect, "off")) {
      draft.leave_out(detect, "Rota finds only NVIDIA's GPUs; declare others under [[devices]]");
    } else if (record.find("multiplefiles") != nullptr) {
      draft.leave_out(record.find("multiplefiles"),
                      "Rota schedules no MIG instances; declare other devices under [[devices]]");
    } else {
      draft.not_needed.emplace("gres.conf", "gres.conf's NVIDIA GPUs");
    }
  }
}

}  // namespace rota::config::slurm
