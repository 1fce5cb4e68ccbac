#include "client/foreign_options.h"

#include <algorithm>
#include <array>

#include "client/option_values.h"
#include "model/annotations.h"
#include "model/distribution.h"
#include "model/text.h"

namespace rota::client {
namespace {

struct ForeignOption {
  std::string_view name;
  char letter = 0;
  std::string_view value;
  std::string_view reason;     // For a refusal, what to do instead.
  std::string_view satisfied;  // Values that ask for what Rota does anyway.
  std::string_view others;     // If not empty, the only other values that there are.
};

constexpr std::string_view kAny = "VALUE";
constexpr std::string_view kNoProfile = "Rota records only CPU time and peak memory";
constexpr std::string_view kRemove = "remove it";
constexpr std::string_view kCountCpus = "ask for CPUs with -c and --ntasks-per-node";
constexpr std::string_view kCountGpus = "ask for GPUs with --gpus-per-node";
constexpr std::string_view kInScript = "start the container in the script";
constexpr std::string_view kNameNodes = "select nodes with -C or -w";

// One with no reason asks for what Rota does anyway.
constexpr auto kHarmless = std::to_array<ForeignOption>({
    {"acctg-freq", 0, kAny, kNoProfile},
    {"delay-boot", 0, kAny},
    {"extra", 0, kAny, "only -C selects nodes by their properties"},
    {"kill-on-invalid-dep", 0, kAny, "a job whose dependency cannot be met is cancelled", "yes,y",
     "no,n"},
    {"profile", 0, kAny, kNoProfile, "none"},
    {"qos", 'q', kAny, "this cluster has queues (-p), but no QOS", "normal"},
    {"stepmgr", 0, ""},
    {"time-min", 0, kAny, "a job always gets its whole time limit"},
    {"use-min-nodes", 0, ""},
    {"wait-all-nodes", 0, kAny, "", "", "0,1"},
    {"wckey", 0, kAny, "usage is kept by project (-A)"},
});

constexpr auto kRefused = std::to_array<ForeignOption>({
    {"batch", 0, kAny, kNameNodes},
    {"bb", 0, kAny, "use --stage-in, or copy the data in the script"},
    {"bbf", 0, kAny, "use --stage-in, or copy the data in the script"},
    {"cluster-constraint", 0, kAny, "name the clusters with -M"},
    {"consolidate-segments", 0, "", kNameNodes},
    {"container", 0, kAny, kInScript},
    {"container-id", 0, kAny, kInScript},
    {"container-type", 0, kAny, kInScript},
    {"context", 0, kAny, kRemove},
    {"contiguous", 0, "", kNameNodes},
    {"core-spec", 'S', kAny, kCountCpus, "0"},
    {"cores-per-socket", 0, kAny, kNameNodes, "1"},
    {"cpu-freq", 0, kAny, kRemove},
    {"deadline", 0, kAny, "`rota when` tells when the job would start"},
    {"external", 0, "", kRemove},
    {"extra-node-info", 'B', kAny, kNameNodes},
    {"gid", 0, kAny, "submit under `sg GROUP`"},
    {"gpu-bind", 0, kAny, "--gpus-per-task gives each task its own", "none"},
    {"gpu-freq", 0, kAny, kRemove},
    {"gpus-per-socket", 0, kAny, kCountGpus},
    {"gres-flags", 0, kAny, kRemove, "disable-binding,allow-task-sharing"},
    {"mcs-label", 0, kAny, "use --exclusive"},
    {"mem-bind", 0, kAny, "start the program with numactl", "none,no"},
    {"mem-update", 0, kAny, kRemove},
    {"no-kill", 'k', "[=off]", "a job ends when one of its nodes fails", "off"},
    {"ntasks-per-socket", 0, kAny, kCountCpus},
    {"overcommit", 'O', "", "every task has a CPU of its own"},
    {"power", 0, kAny, kRemove},
    {"reboot", 0, "", kRemove},
    {"resources", 0, kAny, "ask for counted resources with -L"},
    {"resv-ports", 0, "[=COUNT]", kRemove},
    {"segment", 0, kAny, kNameNodes},
    {"sockets-per-node", 0, kAny, kNameNodes, "1"},
    {"spread-job", 0, "", "ask for the nodes with -N"},
    {"spread-segments", 0, "", kNameNodes},
    {"switches", 0, kAny, kNameNodes},
    {"thread-spec", 0, kAny, kCountCpus},
    {"tres-bind", 0, kAny, "--gpus-per-task gives each task its own", "gres/gpu:none"},
    {"uid", 0, kAny, "submit as that user"},
});

bool is_one_of(std::string_view values, std::string_view value) {
  return !values.empty() && std::ranges::count(split(values, ','), lower_case(value)) > 0;
}

Result<void> accept_harmless(const ForeignOption& option, JobSpec& spec, std::string_view value) {
  const bool satisfied = is_one_of(option.satisfied, value);
  if (!satisfied && !option.others.empty() && !is_one_of(option.others, value)) {
    return fail("{} is not one of {}{}{}", in_quotes(value), option.satisfied,
                option.satisfied.empty() ? "" : ",", option.others);
  }
  if (option.name == "time-min") {
    if (const Result<Duration> least = parse_time_limit(value); !least) return pass_on(least);
  }
  set_annotation(spec, option.name, option.value.empty() ? "yes" : value);
  if (!satisfied && !option.reason.empty() && !value.empty()) {
    spec.warnings.push_back(compose("--{} has no effect: {}", option.name, option.reason));
  }
  return {};
}

// These two reach the job's steps as SLURM_DISTRIBUTION and SLURM_CPU_BIND.
Result<void> keep_distribution(JobSpec& spec, std::string_view value) {
  return parse_distribution(value).map(
      [&](std::uint32_t) { set_annotation(spec, "distribution", lower_case(value)); });
}

Result<void> keep_binding(JobSpec& spec, std::string_view value) {
  constexpr std::string_view kWords = "none,no,quiet,q,verbose,v,threads,rank,cores,sockets,ldoms";
  for (const std::string_view word : split(value, ',')) {
    if (is_one_of(kWords, word)) continue;
    return fail(
        "a whole job cannot have {}; write threads, cores, sockets or ldoms, or give it to srun",
        in_quotes(word));
  }
  set_annotation(spec, "cpu-bind", lower_case(value));
  return {};
}

// For settle_on_cluster().
Result<void> keep_preference(JobSpec& spec, std::string_view value) {
  return parse_constraint(value).map([&](const auto&) { set_annotation(spec, "prefer", value); });
}

Result<void> check_oom_kill(std::string_view value) {
  if (value.empty() || value == "1") return {};
  return fail("a job that runs out of memory always ends as a whole; write --oom-kill-step=1");
}

}  // namespace

void add_foreign_options(std::vector<Option>& table, JobSpec& spec) {
  const auto bind = [&spec](std::string_view value) { return keep_binding(spec, value); };
  table.reserve(table.size() + kHarmless.size() + kRefused.size() + 6);
  table.insert(table.end(),
               {{"distribution", 'm', kAny, "",
                 [&spec](std::string_view value) { return keep_distribution(spec, value); }},
                {"cpu-bind", 0, kAny, "", bind},
                {"cpu_bind", 0, kAny, "", bind},
                {"prefer", 0, kAny, "",
                 [&spec](std::string_view value) { return keep_preference(spec, value); }},
                {"oom-kill-step", 0, "[=1]", "", check_oom_kill},
                {"ignore-pbs", 0, "", "", no_effect()}});  // The reader of scripts looks for it.
  for (const ForeignOption& option : kHarmless) {
    const auto accept = [&option, &spec](std::string_view value) {
      return accept_harmless(option, spec, value);
    };
    table.push_back({option.name, option.letter, option.value, "", accept, Support::NoEffect});
  }
  for (const ForeignOption& option : kRefused) {
    const auto refuse = [&option](std::string_view value) -> Result<void> {
      if (is_one_of(option.satisfied, value)) return {};
      return fail("Rota does not support this option; {}", option.reason);
    };
    table.push_back({option.name, option.letter, option.value, "", refuse, Support::Refused});
  }
}

}  // namespace rota::client
