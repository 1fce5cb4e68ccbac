#include "compat/accounting/earlier_runs.h"

#include <algorithm>

namespace rota::compat::accounting {
namespace {

// The controller refuses a filter that names more. The ledger is then read without one.
constexpr std::size_t kMostNamedJobs = 1000;

JobView as_of_run(JobView view, const RunRecord& run, const std::vector<NodeCapacity>& nodes) {
  Job& job = view.job;
  job.attempt = run.run.attempt;
  job.fate = run.fate;
  job.state = has_ended(run.fate) ? run.fate : JobState::Cancelled;
  job.eligible = run.eligible;
  job.start = run.held.begin;
  job.end = run.held.end;
  job.exit = run.exit;
  job.usage = run.usage;
  job.steps.clear();
  job.cancelled_by.reset();
  job.nodes.clear();
  view.node_names.clear();
  // The ledger has only the sums, so the first node gets what does not divide.
  const auto count = static_cast<std::int32_t>(run.nodes.size());
  Resources left = run.resources;
  for (const NodeCharge& node : run.nodes) {
    const Resources& all = run.resources;
    const Resources part{all.cpus / count, all.gpus / count, all.memory / count};
    job.nodes.push_back({node.node, static_cast<std::uint32_t>(part.cpus), part});
    view.node_names.push_back(number(node.node) < nodes.size() ? nodes[number(node.node)].name
                                                               : "");
    left = left - part;
  }
  if (count > 0) job.nodes.front().resources = job.nodes.front().resources + left;
  view.node_count = static_cast<std::uint32_t>(count);
  view.cpu_count = static_cast<std::uint32_t>(run.resources.cpus);
  return view;
}

}  // namespace

Result<EarlierRuns> earlier_runs(client::Connection& cluster, const std::vector<JobView>& jobs) {
  std::map<JobId, const JobView*> requeued;
  wire::RunsRequest request{.since = wall_clock()};
  for (const JobView& view : jobs) {
    if (view.job.attempt == Attempt{}) continue;
    requeued[view.job.id] = &view;
    request.filter.refs.push_back({view.job.id});
    request.since = std::min<std::optional<Time>>(request.since, view.job.submitted);
  }
  EarlierRuns runs;
  if (requeued.empty()) return runs;
  if (requeued.size() > kMostNamedJobs) request.filter.refs.clear();
  std::vector<NodeCapacity> nodes;
  do {
    Result<wire::RunPage> page = cluster.call<wire::RunPage>(request);
    if (!page) return pass_on(page);
    if (request.part.empty()) nodes = std::move(page->nodes);
    for (const LedgerEntry& entry : page->runs) {
      const RunKey run = entry.record.run;
      const auto job = requeued.find(run.job);
      if (job == requeued.end() || run.attempt >= job->second->job.attempt) continue;
      runs[run.job].push_back(as_of_run(*job->second, entry.record, nodes));
    }
    request.part = std::move(page->next);
  } while (!request.part.empty());
  return runs;
}

}  // namespace rota::compat::accounting
