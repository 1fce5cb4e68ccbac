#include "cli/confirm.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <set>

#include "cli/output.h"
#include "model/host_list.h"
#include "model/text.h"

namespace rota::cli {
namespace {

constexpr std::size_t kMostJobsNamed = 50;

void name_jobs_hit(const std::vector<JobView>& jobs) {
  if (jobs.empty()) return;
  remark(compose("It hits {}:", counted(std::ssize(jobs), "running job")));
  for (std::size_t i = 0; i < std::min(jobs.size(), kMostJobsNamed); ++i) {
    const Job& job = jobs[i].job;
    remark(compose("  job {} ({}) of {}, on {}", number(job.id), printable(job.spec->name),
                   job.owner.name, format_host_list(jobs[i].node_names)));
  }
  if (jobs.size() > kMostJobsNamed)
    remark(compose("  and {} more; `rota queue` lists them", jobs.size() - kMostJobsNamed));
}

bool answer_is_yes() {
  (void)std::fputs("Go on? [y/N] ", stderr);
  std::string answer;
  for (char letter = 0; ::read(STDIN_FILENO, &letter, 1) == 1 && letter != '\n';) answer += letter;
  answer = lower_case(trim(answer));
  return answer == "y" || answer == "yes";
}

}  // namespace

client::Option yes_option(bool& yes) {
  return {"yes", 'y', "", "do not ask first", client::set_flag(yes)};
}

Result<std::vector<JobView>> jobs_on(client::Connection& cluster,
                                     const std::vector<std::string>& nodes) {
  const std::set<std::string_view> wanted{nodes.begin(), nodes.end()};
  const auto is_wanted = [&wanted](const std::string& name) { return wanted.contains(name); };
  std::vector<JobView> jobs;
  return cluster
      .scan({.filter = {.states = {JobState::Running, JobState::Completing}}},
            [&](JobView& view) {
              if (std::ranges::any_of(view.node_names, is_wanted)) jobs.push_back(std::move(view));
            })
      .map([&jobs] { return std::move(jobs); });
}

Result<void> confirm(client::Connection& cluster, std::string_view action,
                     const std::vector<std::string>& nodes, bool yes) {
  if (yes) return {};
  return jobs_on(cluster, nodes).and_then([&](const std::vector<JobView>& jobs) {
    return confirm(compose("This will {} {}.{}", action, format_host_list(nodes),
                           jobs.empty() ? " No job runs there." : ""),
                   jobs, false);
  });
}

Result<void> confirm(std::string_view warning, const std::vector<JobView>& jobs, bool yes) {
  if (yes) return {};
  remark(warning);
  name_jobs_hit(jobs);
  if (::isatty(STDIN_FILENO) == 0)
    return fail("nothing was done, since there is no terminal to ask on; add --yes to go ahead");
  if (!answer_is_yes()) return fail("nothing was done");
  return {};
}

}  // namespace rota::cli
