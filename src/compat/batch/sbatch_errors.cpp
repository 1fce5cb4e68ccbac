#include "compat/batch/sbatch_errors.h"

#include <cstdlib>

#include "client/script.h"
#include "compat/slurm_line.h"
#include "model/text.h"

namespace rota::compat {
namespace {

// Slurm judges these after it has read all options, and then fails like any other error.
constexpr std::string_view kJudgedLater =
    " array constraint cpus-per-gpu cpus-per-task dependency gpus gpus-per-node gpus-per-task gres"
    " hint licenses mincpus ntasks ntasks-per-gpu ntasks-per-node ";

int error_status() {
  const char* chosen = std::getenv("SLURM_EXIT_ERROR");
  const std::uint64_t status = chosen == nullptr ? 0 : parse_unsigned(chosen).value_or(0) % 256;
  return status == 0 ? 1 : static_cast<int>(status);
}

int submission_failed(std::string_view why) {
  return sbatch_error(compose("Batch job submission failed: {}", why));
}

}  // namespace

int sbatch_error(std::string_view text) { return report_as("sbatch", text, error_status()); }

void note_failure_status(std::vector<client::Option>& options, int& status) {
  for (client::Option& option : options) {
    option.apply = [&status, name = option.name,
                    apply = std::move(option.apply)](std::string_view value) {
      Result<void> applied = apply(value);
      if (applied) return applied;
      const bool later = kJudgedLater.find(compose(" {} ", name)) != std::string_view::npos ||
                         applied.error().message.starts_with("it contradicts");
      status = later ? error_status() : kSbatchBadUsage;
      return applied;
    };
  }
}

int report_unprepared(const Error& error, const client::Arguments& line, int option_status) {
  const std::string path = line.operands.empty() ? "-" : line.operands.front();
  if (error.kind == ErrorKind::WrongState) return sbatch_error("Batch script is empty!");
  if (error.kind == ErrorKind::NotFound && !line.operands.empty()) {
    return sbatch_error(compose("Unable to open file {}", path));
  }
  const int status = sbatch_error(error.message);
  if (option_status != 0) return option_status;
  const bool in_directive = error.message.starts_with(compose("{}:", client::script_name(path)));
  return in_directive ? kSbatchBadUsage : status;
}

int report_refusal(const Error& error, const JobSpec& spec) {
  sbatch_error(error.message);
  // The rest of the message describes the cluster and the cure, and may mention anything.
  const std::string cause = error.message.substr(0, error.message.find_first_of(";:"));
  const auto mentions = [&cause](std::string_view word) {
    return cause.find(word) != std::string::npos;
  };
  if (error.kind == ErrorKind::Unavailable)
    return submission_failed("Unable to contact slurm controller (connect failure)");
  if (mentions("no queue")) {
    sbatch_error(compose("invalid partition specified: {}", spec.queue));
    return submission_failed("Invalid partition name specified");
  }
  if (mentions("no project") || mentions("members of the project") || mentions("require_project"))
    return submission_failed("Invalid account or account/partition combination specified");
  if (mentions("no reservation")) return submission_failed("Requested reservation is invalid");
  if (error.kind == ErrorKind::Denied) return submission_failed("Access/permission denied");
  if (error.kind == ErrorKind::System) return submission_failed("Unspecified error");
  if (mentions("depend")) return submission_failed("Job dependency problem");
  if (mentions("no node '")) return submission_failed("Invalid node name specified");
  if (mentions("feature")) return submission_failed("Invalid feature specification");
  if (mentions("licence") || cause.starts_with("-L "))
    return submission_failed("Invalid license specification");
  if (mentions("--gpus") || mentions("generic resource"))
    return sbatch_error("Invalid generic resource (gres) specification");
  if (cause.starts_with("-t "))
    return submission_failed("Requested time limit is invalid (missing or exceeds some limit)");
  if (mentions("--mem")) sbatch_error("Memory specification can not be satisfied");
  return submission_failed("Requested node configuration is not available");
}

}  // namespace rota::compat
