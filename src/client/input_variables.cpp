// apply_input_variables(): the options that Slurm takes from the environment.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "client/job_options.h"
#include "model/text.h"

namespace rota::client {
namespace {

struct InputVariable {
  std::string_view name;
  std::string_view option;
};

// The variables are their options' names in capitals, but for these.
constexpr auto kOddVariables = std::to_array<InputVariable>({
    {"ARRAY_INX", "array"},
    {"BURST_BUFFER", "bb"},
    {"CPU_FREQ_REQ", "cpu-freq"},
    {"DEBUG", "verbose"},
    {"MEM_PER_NODE", "mem"},
    {"REQ_SWITCH", "switches"},
    {"SEGMENT_SIZE", "segment"},
    {"TIMELIMIT", "time"},
    {"WAIT4SWITCH", "switches"},
});
constexpr std::string_view kPlainVariables =
    " account acctg-freq batch cluster-constraint clusters consolidate-segments constraint"
    " container container-id container-type core-spec cpus-per-gpu delay-boot distribution error"
    " exclusive export get-user-env gpu-bind gpu-freq gpus gpus-per-node gpus-per-socket"
    " gpus-per-task gres gres-flags hint input job-name mem-bind mem-per-cpu mem-per-gpu network"
    " no-kill no-requeue open-mode output overcommit partition power profile qos requeue"
    " reservation signal spread-job spread-segments thread-spec threads-per-core tres-bind"
    " tres-per-task use-min-nodes wait wait-all-nodes wckey ";
// Slurm's commands read these whatever their own prefix, which beats them.
constexpr auto kSharedVariables =
    std::to_array<InputVariable>({{"SLURM_CLUSTERS", "clusters"}, {"SLURM_HINT", "hint"}});

const Option* option_for_variable(const Command& command, std::string_view variable) {
  for (const InputVariable& odd : kOddVariables) {
    if (odd.name == variable) return find_option(command, odd.option);
  }
  std::string name = lower_case(variable);
  std::replace(name.begin(), name.end(), '_', '-');
  // Rota's own commands have ROTA_CLUSTER, and may run beside a Slurm that these names are for.
  if (name == "clusters" && !command.foreign) return nullptr;
  const bool known = kPlainVariables.find(compose(" {} ", name)) != std::string_view::npos;
  return known ? find_option(command, name) : nullptr;
}

// What to apply the option with, if at all.
std::optional<std::string_view> variable_setting(const Option& option, std::string_view value) {
  const bool optional = option.value.starts_with("[=");
  if (!option.value.empty() && !optional) {
    return value.empty() ? std::nullopt : std::optional{value};
  }
  if (switches_on(value)) return "";
  if (!optional || value == "0" || lower_case(value) == "no") return std::nullopt;
  return value;
}

Result<void> apply_variable(const Option* option, std::string_view name, std::string_view value) {
  if (option == nullptr) return {};
  const std::optional<std::string_view> setting = variable_setting(*option, value);
  const Result<void> applied = setting ? option->apply(*setting) : Result<void>{};
  return applied ? applied : fail("the variable {}: {}", name, applied.error().message);
}

}  // namespace

bool switches_on(std::string_view value) {
  return value.empty() || lower_case(value) == "yes" || parse_unsigned(value).value_or(0) != 0;
}

Result<void> apply_input_variables(const Command& command, std::string_view prefix,
                                   JobRequest& request) {
  request.begin_source();
  for (const InputVariable& shared : kSharedVariables) {
    const char* value = std::getenv(std::string{shared.name}.c_str());
    if (value == nullptr || !command.foreign) continue;
    const auto applied = apply_variable(find_option(command, shared.option), shared.name, value);
    if (!applied) return applied;
  }
  for (char** entry = ::environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::size_t equals = assignment.find('=');
    if (!assignment.starts_with(prefix) || equals == std::string_view::npos) continue;
    const std::string_view name = assignment.substr(0, equals);
    const Option* option = option_for_variable(command, name.substr(prefix.size()));
    if (auto applied = apply_variable(option, name, assignment.substr(equals + 1)); !applied) {
      return applied;
    }
  }
  request.begin_source();
  return {};
}

}  // namespace rota::client
