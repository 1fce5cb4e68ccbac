// The commands that look up named jobs and describe each: show and why.
#pragma once

#include <string>
#include <vector>

#include "cli/json.h"
#include "cli/output.h"
#include "cli/selection.h"

namespace rota::cli {

// Calls describe(view, whether it is the first) for each job, unless --json is given.
template <typename Describe>
int report_on_jobs(const char* name, const char* summary, const std::vector<std::string>& arguments,
                   Describe describe) {
  bool json = false;
  const client::Command command{.name = name,
                                .usage = "[OPTIONS] JOB...",
                                .summary = summary,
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
  for (const JobView& view : *views) describe(view, &view == views->data());
  return 0;
}

}  // namespace rota::cli
