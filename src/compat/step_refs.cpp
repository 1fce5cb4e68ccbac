#include "compat/step_refs.h"

#include <algorithm>

#include "cli/selection.h"
#include "model/text.h"

namespace rota::compat {
namespace {

Result<std::uint32_t> parse_step_name(std::string_view name) {
  if (name == "batch") return kBatchStep;
  // Rota has no such steps, so they select nothing.
  if (name == "extern" || name == "interactive") return kBatchStep + 1;
  const std::optional<std::uint64_t> step = parse_unsigned(name);
  if (step && *step < kBatchStep) return static_cast<std::uint32_t>(*step);
  return fail("{} is not a step; write a number or batch, as in 7.0 or 7.batch", in_quotes(name));
}

}  // namespace

Result<void> add_step_refs(std::string_view list, std::vector<JobOrStep>& refs) {
  while (!list.empty()) {
    // The jobs up to the next dot, of which the last has a step.
    const std::size_t dot = std::min(list.find('.'), list.size());
    const Result<std::vector<JobRef>> jobs =
        cli::parse_job_refs({std::string{list.substr(0, dot)}});
    if (!jobs) return pass_on(jobs);
    for (const JobRef& job : *jobs) refs.push_back({job});
    if (dot == list.size()) break;
    const std::size_t comma = std::min(list.find(',', dot), list.size());
    const Result<std::uint32_t> step = parse_step_name(list.substr(dot + 1, comma - dot - 1));
    if (!step) return pass_on(step);
    refs.back().step = *step;
    list.remove_prefix(std::min(comma + 1, list.size()));
  }
  return {};
}

std::string step_word(std::uint32_t step) {
  return step == kBatchStep ? "batch" : std::to_string(step);
}

}  // namespace rota::compat
