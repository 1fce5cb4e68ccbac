#include "cli/commands.h"
#include "cli/job_report.h"
#include "cli/promise_text.h"

namespace rota::cli {

int why(const std::vector<std::string>& arguments) {
  return report_on_jobs("rota why",
                        "Says in a sentence what a job waits for, or what became of it, and then "
                        "the terms of its\npriority.",
                        arguments, [](const JobView& view, bool /*first*/) {
                          print_line(status_sentence(view, wall_clock()));
                          if (!view.priority.empty())
                            print_line(compose("Its priority is {}.", priority_sum(view)));
                        });
}

}  // namespace rota::cli
