#include "client/foreign_options.h"

#include <algorithm>
#include <array>

#include "model/text.h"

namespace rota::client {
namespace {

struct ForeignOption {
  std::string_view name;
  char letter = 0;
  std::string_view value;
  std::string_view reason;     // For a refusal, what to do instead.
  std::string_view satisfied;  // Values that ask for what Rota does anyway.
};

constexpr std::string_view kAny = "VALUE";
constexpr std::string_view kNoBinding = "Rota binds whole jobs, not single tasks";
constexpr std::string_view kNoProfile = "Rota records only CPU time and peak memory";
constexpr std::string_view kRemove = "remove it";
constexpr std::string_view kCountCpus = "ask for CPUs with -c and --ntasks-per-node";
constexpr std::string_view kCountGpus = "ask for GPUs with --gpus-per-node";
constexpr std::string_view kNameNodes = "select nodes with -C or -w";

constexpr auto kHarmless = std::to_array<ForeignOption>({
    {"acctg-freq", 0, kAny, kNoProfile},
    {"cpu-bind", 0, kAny, kNoBinding, "none,no,quiet,q"},
    {"cpu_bind", 0, kAny, kNoBinding, "none,no,quiet,q"},
    {"ignore-pbs", 0, "", "#PBS lines are never read"},
    {"kill-on-invalid-dep", 0, kAny, "a job whose dependency cannot be met is cancelled", "yes"},
    {"prefer", 0, kAny, "only -C selects features"},
    {"profile", 0, kAny, kNoProfile, "none"},
    {"qos", 'q', kAny, "this cluster has queues (-p), but no QOS", "normal"},
    {"time-min", 0, kAny, "a job always gets its whole time limit"},
    {"wait-all-nodes", 0, kAny, "a job starts only on nodes that are ready", "0,1"},
    {"wckey", 0, kAny, "usage is kept by project (-A)"},
});

constexpr auto kRefused = std::to_array<ForeignOption>({
    {"batch", 0, kAny, kNameNodes},
    {"bb", 0, kAny, "use --stage-in, or copy the data in the script"},
    {"bbf", 0, kAny, "use --stage-in, or copy the data in the script"},
    {"cluster-constraint", 0, kAny, kRemove},
    {"container", 0, kAny, "start the container in the script"},
    {"contiguous", 0, "", kNameNodes},
    {"core-spec", 'S', kAny, kCountCpus, "0"},
    {"cores-per-socket", 0, kAny, kNameNodes},
    {"cpu-freq", 0, kAny, kRemove},
    {"cpus-per-gpu", 0, kAny, kCountCpus},
    {"deadline", 0, kAny, "`rota when` tells when the job would start"},
    {"delay-boot", 0, kAny, kRemove},
    {"distribution", 'm', kAny, "tasks are laid out in blocks", "block"},
    {"export-file", 0, kAny, "use --export"},
    {"extra-node-info", 'B', kAny, kNameNodes},
    {"gid", 0, kAny, "submit under `sg GROUP`"},
    {"gpu-bind", 0, kAny, kRemove, "none"},
    {"gpu-freq", 0, kAny, kRemove},
    {"gpus-per-socket", 0, kAny, kCountGpus},
    {"gres-flags", 0, kAny, kRemove, "disable-binding"},
    {"hint", 0, kAny, kCountCpus, "multithread"},
    {"mcs-label", 0, kAny, "use --exclusive"},
    {"mem-bind", 0, kAny, kRemove, "none,no"},
    {"mem-per-gpu", 0, kAny, "use --mem or --mem-per-cpu"},
    {"mincpus", 0, kAny, kCountCpus, "1"},
    {"no-kill", 'k', "[=off]", "a job ends when one of its nodes fails", "off"},
    {"nodefile", 'F', kAny, "name the nodes with -w"},
    {"ntasks-per-core", 0, kAny, kCountCpus},
    {"ntasks-per-gpu", 0, kAny, kCountGpus},
    {"ntasks-per-socket", 0, kAny, kCountCpus},
    {"overcommit", 'O', "", "every task has a CPU of its own"},
    {"power", 0, kAny, kRemove},
    {"reboot", 0, "", kRemove},
    {"sockets-per-node", 0, kAny, kNameNodes},
    {"spread-job", 0, "", "ask for the nodes with -N"},
    {"switches", 0, kAny, kNameNodes},
    {"thread-spec", 0, kAny, kCountCpus},
    {"threads-per-core", 0, kAny, kCountCpus},
    {"uid", 0, kAny, "submit as that user"},
    {"use-min-nodes", 0, "", "give -N one number"},
});

bool is_satisfied(const ForeignOption& option, std::string_view value) {
  const std::vector<std::string_view> values = split(option.satisfied, ',');
  return !value.empty() &&
         std::find(values.begin(), values.end(), lower_case(value)) != values.end();
}

}  // namespace

void add_foreign_options(std::vector<Option>& table, std::vector<std::string>& warnings) {
  table.reserve(table.size() + kHarmless.size() + kRefused.size());
  for (const ForeignOption& option : kHarmless) {
    const auto warn = [&option, &warnings](std::string_view value) -> Result<void> {
      if (is_satisfied(option, value)) return {};
      warnings.push_back(compose("--{} has no effect: {}", option.name, option.reason));
      return {};
    };
    table.push_back({option.name, option.letter, option.value, "", warn});
  }
  for (const ForeignOption& option : kRefused) {
    const auto refuse = [&option](std::string_view value) -> Result<void> {
      if (is_satisfied(option, value)) return {};
      return fail("Rota does not support this option; {}", option.reason);
    };
    table.push_back({option.name, option.letter, option.value, "", refuse});
  }
}

}  // namespace rota::client
