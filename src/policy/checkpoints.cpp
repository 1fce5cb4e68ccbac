#include "policy/checkpoints.h"

#include <algorithm>
#include <csignal>

#include "model/time_text.h"
#include "policy/queues.h"

namespace rota::policy {
namespace {

constexpr Duration kUsualGrace = std::chrono::minutes{1};

void imply_checkpoint(JobSpec& spec, std::vector<std::string>& remarks) {
  if (const std::optional<WarningSignal> warning = std::exchange(spec.warning_signal, {})) {
    spec.checkpoint = Checkpoint{warning->signal, std::nullopt, warning->scope};
    if (warning->before_limit > Duration::zero()) spec.checkpoint->grace = warning->before_limit;
    return;
  }
  spec.checkpoint = Checkpoint{.signal = SIGTERM};
  remarks.emplace_back(
      "each quantum ends with TERM; name the signal on which the job saves its state with "
      "--checkpoint");
}

}  // namespace

Result<void> settle_checkpoint(const Settings& settings, JobSpec& spec,
                               std::vector<std::string>& remarks) {
  if (spec.quantum && !spec.checkpoint) imply_checkpoint(spec, remarks);
  if (!spec.checkpoint) {
    if (find_queue(settings, spec.queue)->preemptible.value_or(false)) {
      remarks.emplace_back("it has no --checkpoint signal, so once it runs it is not preempted");
    }
    return {};
  }
  if (spec.interactive) return fail("an interactive job cannot be started again; use rota submit");
  if (!spec.requeue) {
    return fail(
        "--no-requeue forbids the restart that --checkpoint and --quantum are for; keep one");
  }
  const Duration slice = slice_of(spec);
  const Duration most = std::max<Duration>(std::chrono::floor<std::chrono::seconds>(slice / 4),
                                           slice / 4 % std::chrono::seconds{1});
  std::optional<Duration>& grace = spec.checkpoint->grace;
  if (!grace) grace = std::min(kUsualGrace, most);
  if (spec.quantum && *grace >= slice) {
    return fail(
        "a grace of {} leaves nothing of a quantum of {}; use a longer --quantum, or a shorter "
        "grace, as in --checkpoint USR1@{}",
        format_duration(*grace), format_duration(slice), format_duration(most));
  }
  if (spec.no_shared_files) {
    remarks.emplace_back(
        "each run gets a new scratch folder, so the job must save its state elsewhere");
  }
  return {};
}

}  // namespace rota::policy
