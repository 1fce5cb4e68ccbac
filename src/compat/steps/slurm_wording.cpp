#include "compat/steps/slurm_wording.h"

#include "cli/output.h"
#include "model/text.h"
#include "os/environment.h"

namespace rota::compat {
namespace {

int status_from(const char* variable, int otherwise) {
  const std::uint64_t status = parse_unsigned(os::own_variable(variable)).value_or(0);
  return status == 0 || status > 255 ? otherwise : static_cast<int>(status);
}

}  // namespace

int SlurmWording::failure_status() const { return status_from("SLURM_EXIT_ERROR", cli::kFailure); }

int SlurmWording::busy_status() const { return status_from("SLURM_EXIT_IMMEDIATE", cli::kFailure); }

std::string SlurmWording::note(std::string_view text) const {
  return compose("{}: {}", command(), text);
}

std::string SlurmWording::error(std::string_view text) const {
  return compose("{}: error: {}", command(), text);
}

std::vector<std::string> SlurmWording::waiting(const wire::Accepted& accepted) const {
  return {note(compose("job {} queued and waiting for resources", job_label(accepted.view.job))),
          note(RunWording::waiting(accepted).front())};
}

std::string SlurmWording::started(const JobView& view) const {
  return note(compose("job {} has been allocated resources", job_label(view.job)));
}

int SlurmWording::give_up(const std::string& line) const {
  cli::remark(line);
  return failure_status();
}

}  // namespace rota::compat
