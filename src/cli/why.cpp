#include "cli/commands.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/promise_text.h"
#include "cli/selection.h"

namespace rota::cli {

int why(const std::vector<std::string>& arguments) {
  bool json = false;
  const client::Command command{
      .name = "rota why",
      .usage = "[OPTIONS] JOB...",
      .summary = "Says in a sentence what a job waits for, or what became of it.",
      .options = {json_option(json)}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const Result<std::vector<JobRef>> refs = required_jobs(command, line->operands);
  if (!refs) return report(refs.error(), kBadUsage);
  const Result<std::vector<JobView>> views = find_jobs(*refs);
  if (!views) return report(views.error());
  if (json) {
    print_jobs_json(*views);
    return 0;
  }
  for (const JobView& view : *views) print_line(status_sentence(view, wall_clock()));
  return 0;
}

}  // namespace rota::cli
