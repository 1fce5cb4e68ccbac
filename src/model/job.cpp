#include "model/job.h"

#include <array>

#include "model/text.h"

namespace rota {
namespace {

struct StateWords {
  JobState state;
  std::string_view name;
  std::string_view code;
};

constexpr std::array<StateWords, 9> kStates{{{JobState::Pending, "pending", "pd"},
                                             {JobState::Running, "running", "r"},
                                             {JobState::Completing, "completing", "cg"},
                                             {JobState::Completed, "completed", "cd"},
                                             {JobState::Failed, "failed", "f"},
                                             {JobState::Cancelled, "cancelled", "ca"},
                                             {JobState::Timeout, "timeout", "to"},
                                             {JobState::NodeFail, "node_fail", "nf"},
                                             {JobState::OutOfMemory, "out_of_memory", "oom"}}};

}  // namespace

std::string_view state_name(JobState state) {
  for (const StateWords& words : kStates) {
    if (words.state == state) return words.name;
  }
  return "unknown";  // From a newer release.
}

Result<JobState> parse_state(std::string_view text) {
  const std::string word = lower_case(trim(text));
  std::vector<std::string> names;
  for (const StateWords& words : kStates) {
    if (word == words.name || word == words.code) return words.state;
    names.emplace_back(words.name);
  }
  return fail("{} is not a job state{}", in_quotes(text), suggestion(word, names));
}

std::string_view cause_name(PromiseCause cause) {
  switch (cause) {
    case PromiseCause::NodeFailed: return "node_failed";
    case PromiseCause::CleanupOverran: return "cleanup_overran";
    case PromiseCause::ControllerOutage: return "controller_outage";
    case PromiseCause::OwnerChange: return "owner_change";
    case PromiseCause::AdminChange: return "admin_change";
    case PromiseCause::NodeDrained: return "node_drained";
    case PromiseCause::HookFailed: return "hook_failed";
    case PromiseCause::SlowToPowerOn: return "slow_to_power_on";
  }
  return "unknown";
}

Duration run_limit(const Job& job) {
  const Duration limit = job.spec->limit.value_or(Duration::zero());
  if (!job.spec->quantum) return limit;
  return std::min(*job.spec->quantum,
                  std::max<Duration>(limit - job.spent, std::chrono::seconds{1}));
}

Time run_deadline(const Job& job) {
  return std::min(job.start.value_or(kNever) + run_limit(job), job.cut ? job.cut->at : kNever);
}

std::string application_of(const JobSpec& spec) {
  if (!spec.application.empty()) return spec.application;
  const std::string program = spec.command.substr(0, spec.command.find(' '));
  return program.substr(program.rfind('/') + 1);
}

std::string job_label(const Job& job) {
  if (job.task) return compose("{}_{}", number(job.task->array), job.task->index);
  return std::to_string(number(job.id));
}

}  // namespace rota
