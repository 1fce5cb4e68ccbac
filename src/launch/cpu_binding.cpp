#include "launch/cpu_binding.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <map>

#include "model/text.h"
#include "os/files.h"

namespace rota::launch {
namespace {

using CpuSets = std::array<cpu_set_t, 8>;  // One holds only 1024.
constexpr std::uint32_t kMostCpus = sizeof(CpuSets) * 8;

constexpr auto kBindingWords = std::to_array<std::pair<std::string_view, BindingUnit>>({
    {"none", BindingUnit::None},
    {"no", BindingUnit::None},
    {"threads", BindingUnit::Threads},
    {"rank", BindingUnit::Threads},
    {"cores", BindingUnit::Cores},
    {"sockets", BindingUnit::Sockets},
    {"ldoms", BindingUnit::MemoryDomains},
    {"rank_ldom", BindingUnit::MemoryDomains},
});

Result<CpuList> parse_cpu_number(std::string_view text) {
  const std::optional<std::uint64_t> cpu = parse_unsigned(text);
  if (!cpu || *cpu >= kMostCpus) return fail("{} is not the number of a CPU", in_quotes(text));
  return CpuList{static_cast<std::uint32_t>(*cpu)};
}

Result<CpuList> parse_cpu_mask(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with("0x") ? 2 : 0);
  CpuList cpus;
  bool valid = digits.size() <= kMostCpus / 4;
  for (std::uint32_t cpu = 0; valid && cpu < digits.size() * 4; ++cpu) {
    const std::size_t digit =
        std::string_view{"0123456789abcdef"}.find(digits[digits.size() - 1 - cpu / 4]);
    valid = digit != std::string_view::npos;
    if ((digit >> (cpu % 4) & 1U) != 0) cpus.push_back(cpu);
  }
  if (!valid || cpus.empty()) return fail("{} is not a mask of CPUs, such as 0x3", in_quotes(text));
  return cpus;
}

// Items between commas, each with an optional *COUNT.
Result<void> parse_cpu_lists(std::string_view text, bool masks, CpuBinding& binding) {
  binding.unit = BindingUnit::Listed;
  std::size_t total = 0;
  for (const std::string_view item : split(text, ',')) {
    const std::size_t star = item.find('*');
    const std::uint64_t count =
        star == std::string_view::npos ? 1 : parse_unsigned(item.substr(star + 1)).value_or(0);
    const Result<CpuList> cpus = (masks ? parse_cpu_mask : parse_cpu_number)(item.substr(0, star));
    if (!cpus) return pass_on(cpus);
    if (count == 0) return fail("{} has no count after its *", in_quotes(item));
    total += std::min<std::uint64_t>(count, kMostCpus) * cpus->size();
    if (count > kMostCpus || total > std::size_t{kMostCpus} * 16)
      return fail("the list is longer than a node has CPUs; it repeats by itself");
    binding.listed.insert(binding.listed.end(), count, *cpus);
  }
  return {};
}

// Equal for CPUs that belong together. Where the kernel does not say, all do.
std::string group_name(std::uint32_t cpu, BindingUnit unit) {
  std::string folder = compose("/sys/devices/system/cpu/cpu{}", cpu);
  if (unit == BindingUnit::Sockets)
    return os::read_file(folder + "/topology/physical_package_id").value_or("");
  if (unit == BindingUnit::Cores)
    return os::read_file(folder + "/topology/thread_siblings_list").value_or(folder);
  if (unit != BindingUnit::MemoryDomains) return folder;
  for (const std::string& name : os::list_directory(folder).value_or(std::vector<std::string>{})) {
    if (name.starts_with("node")) return name;
  }
  return "";
}

Result<std::vector<BoundTask>> bind_as_listed(const std::vector<CpuList>& listed,
                                              const std::vector<CpuList>& groups,
                                              std::uint32_t tasks) {
  CpuList allowed;
  for (const CpuList& group : groups) allowed.insert(allowed.end(), group.begin(), group.end());
  std::sort(allowed.begin(), allowed.end());
  std::vector<BoundTask> bound;
  for (std::size_t local = 0; local < tasks; ++local) {
    const CpuList cpus = listed.empty() ? CpuList{} : listed[local % listed.size()];
    if (cpus.empty() || !std::is_sorted(cpus.begin(), cpus.end()) ||
        !std::includes(allowed.begin(), allowed.end(), cpus.begin(), cpus.end())) {
      return fail(
          "--cpu-bind names CPUs that are not the job's, which are {}; use --cpu-bind=cores",
          cpu_list_text(allowed));
    }
    bound.push_back({cpus});
  }
  return bound;
}

class CpuLoad {
 public:
  void add(const BoundTask& task) {
    for (const std::uint32_t cpu : task.cpus)
      load_[cpu] += static_cast<double>(task.needs) / static_cast<double>(task.cpus.size());
  }
  double of(const CpuList& group) {
    double sum = 0;
    for (const std::uint32_t cpu : group) sum += load_[cpu];
    return sum / static_cast<double>(group.size());
  }

 private:
  std::map<std::uint32_t, double> load_;
};

}  // namespace

Result<CpuBinding> parse_cpu_binding(std::string_view text) {
  const std::string lowered = lower_case(text);
  CpuBinding binding;
  std::string_view rest = lowered;
  do {
    if (rest.starts_with("map_cpu:") || rest.starts_with("mask_cpu:")) {
      const Result<void> parsed =
          parse_cpu_lists(rest.substr(rest.find(':') + 1), rest.starts_with("mask"), binding);
      if (!parsed) return pass_on(parsed);
      break;
    }
    const std::string_view word = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(rest.size(), word.size() + 1));
    const auto* known =
        std::find_if(kBindingWords.begin(), kBindingWords.end(), [word](const auto& entry) {
          return entry.first == word || entry.first == std::string{word} + 's';
        });
    if (known != kBindingWords.end()) {
      binding.unit = known->second;
    } else if (word == "verbose" || word == "v" || word == "quiet" || word == "q") {
      binding.verbose = word.starts_with('v');
    } else {
      return fail("{} is not a binding{}", in_quotes(word),
                  suggestion(word, {"none", "threads", "cores", "sockets", "ldoms", "map_cpu:LIST",
                                    "mask_cpu:LIST", "verbose"}));
    }
  } while (!rest.empty());
  return binding;
}

std::vector<CpuList> group_cpus(const CpuList& cpus, BindingUnit unit) {
  std::map<std::string, std::size_t> places;
  std::vector<CpuList> groups;
  for (const std::uint32_t cpu : cpus) {
    const auto [place, is_new] = places.emplace(group_name(cpu, unit), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(cpu);
  }
  return groups;
}

Result<CpuList> first_threads(const std::vector<CpuList>& cores, std::uint64_t needed) {
  if (cores.size() < needed) {
    return fail(
        "with one thread of each core the step needs {} cores on this node, but the job has {}; "
        "give the job more CPUs, or the step --hint=multithread",
        needed, cores.size());
  }
  CpuList firsts;
  firsts.reserve(cores.size());
  for (const CpuList& core : cores) firsts.push_back(core.front());
  return firsts;
}

Result<std::vector<BoundTask>> bind_tasks(const CpuBinding& binding,
                                          const std::vector<CpuList>& groups, std::uint32_t tasks,
                                          std::uint32_t cpus_per_task,
                                          const std::vector<BoundTask>& others) {
  if (binding.unit == BindingUnit::Listed) return bind_as_listed(binding.listed, groups, tasks);
  CpuLoad load;
  for (const BoundTask& task : others) load.add(task);
  std::vector<BoundTask> bound(tasks, {.needs = std::max(cpus_per_task, 1U)});
  for (BoundTask& task : bound) {
    std::vector<std::pair<double, std::size_t>> order;
    order.reserve(groups.size());
    for (const CpuList& group : groups) order.emplace_back(load.of(group), order.size());
    std::sort(order.begin(), order.end());
    for (const auto& [used, index] : order) {
      if (task.cpus.size() >= task.needs) break;
      task.cpus.insert(task.cpus.end(), groups[index].begin(), groups[index].end());
    }
    std::sort(task.cpus.begin(), task.cpus.end());
    load.add(task);
  }
  return bound;
}

CpuList own_cpus() {
  CpuSets allowed{};
  ::sched_getaffinity(0, sizeof allowed, allowed.data());
  CpuList cpus;
  const auto count = static_cast<std::size_t>(CPU_COUNT_S(sizeof allowed, allowed.data()));
  for (std::uint32_t cpu = 0; cpus.size() < count; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof allowed, allowed.data())) cpus.push_back(cpu);
  }
  return cpus;
}

Result<void> keep_to_cpus(const CpuList& cpus) {
  CpuSets chosen{};
  for (const std::uint32_t cpu : cpus) CPU_SET_S(cpu, sizeof chosen, chosen.data());
  if (cpus.empty() || ::sched_setaffinity(0, sizeof chosen, chosen.data()) == 0) return {};
  return fail_errno("cannot bind to CPUs " + cpu_list_text(cpus));
}

std::string cpu_list_text(const CpuList& cpus) {
  IndexSet set;
  for (const std::uint32_t cpu : cpus) set.insert(cpu);
  return set.text();
}

}  // namespace rota::launch
