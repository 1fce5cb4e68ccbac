#include "sim/replay.h"

#include <queue>

#include "core/nodes.h"
#include "core/runs.h"
#include "core/submit.h"
#include "core/tick.h"

namespace rota::sim {
namespace {

constexpr std::size_t kProgressStep = 1024;

Settings settings_for(const Machine& machine, const PlannerSettings& planner) {
  Settings settings{.planner = planner, .kill_grace = {}, .cleanup_time = {}};
  settings.planner.launch_margin = {};
  if (machine.share > 1) settings.nodes.push_back({.share = machine.share});
  return settings;
}

class Replay {
 public:
  Replay(const std::vector<TraceJob>& jobs, const Machine& machine, const PlannerSettings& planner)
      : jobs_(jobs), results_(jobs.size()), cluster_(settings_for(machine, planner)) {
    const Time first = jobs.front().submit;
    core::recover(cluster_, {}, first);
    for (std::uint32_t i = 1; i <= machine.nodes; ++i) {
      const core::Arrival node{.name = compose("n{}", i), .detected = {.cpus = 1}};
      if (machine.share > 1) cluster_.settings.nodes.front().names = {node.name};
      core::on_node_connected(cluster_, node, first);
    }
    core::on_tick(cluster_, first);
  }

  std::vector<ReplayedJob> run(const std::function<void(std::size_t)>& on_progress) && {
    std::size_t reported = 0;
    while (started_ < jobs_.size()) {
      step();
      if (!on_progress || started_ < reported + kProgressStep) continue;
      reported = started_;
      on_progress(reported);
    }
    return std::move(results_);
  }

 private:
  using End = std::pair<Time, JobId>;

  // Everything that happens at the next instant. Ends come before submissions.
  void step() {
    Time now = std::max(cluster_.now, core::next_deadline(cluster_));
    if (!ends_.empty()) now = std::min(now, ends_.top().first);
    if (submitted_ < jobs_.size()) now = std::min(now, jobs_[submitted_].submit);
    ROTA_ASSERT(now < kNever);

    for (; !ends_.empty() && ends_.top().first == now; ends_.pop()) end(ends_.top().second, now);
    for (; submitted_ < jobs_.size() && jobs_[submitted_].submit == now; ++submitted_) {
      submit(jobs_[submitted_]);
    }
    core::on_tick(cluster_, now);
    for (const core::Effect& effect : cluster_.take_effects()) {
      if (const auto* launch = std::get_if<core::LaunchRun>(&effect)) start(launch->run.job);
    }
    // Nothing is stored, so what has ended can go at once.
    cluster_.planner.take_bookings();
    for (const JobId id : cluster_.jobs.take_unsaved()) cluster_.jobs.forget(id);
  }

  void submit(const TraceJob& job) {
    core::Submission submission{.caller = {.user = {.uid = UserId{job.user}}},
                                .spec = {.limit = job.limit}};
    Shape& shape = submission.spec.shape;
    shape.min_nodes = shape.max_nodes = job.nodes;
    shape.sharing = job.time_shared ? Sharing::TimeShared : Sharing::Exclusive;
    const Result<core::Receipt> receipt =
        core::on_submit(cluster_, std::move(submission), job.submit);
    ROTA_ASSERT(receipt && index_of(receipt->job) == submitted_);
  }

  void start(JobId id) {
    const Job& job = cluster_.jobs.at(id);
    results_[index_of(id)] = {cluster_.now, job.promised, job.promised_at};
    // With no failures nothing may withdraw a promise, so the job's is its first.
    ROTA_ASSERT(job.withdrawn_promises.empty());
    ends_.emplace(cluster_.now + jobs_[index_of(id)].runtime, id);
    ++started_;
  }

  void end(JobId id, Time now) {
    const Job& job = cluster_.jobs.at(id);
    const std::vector<NodeId> nodes = job.unreported;
    core::on_run_ended(cluster_, nodes, {job.run(), {.exit = ExitStatus{}, .at = now}}, now);
  }

  static std::size_t index_of(JobId id) { return number(id) - 1; }

  const std::vector<TraceJob>& jobs_;
  std::vector<ReplayedJob> results_;
  core::Cluster cluster_;
  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;
  std::size_t submitted_ = 0;
  std::size_t started_ = 0;
};

}  // namespace

std::vector<ReplayedJob> replay(const std::vector<TraceJob>& jobs, const Machine& machine,
                                const PlannerSettings& planner,
                                const std::function<void(std::size_t)>& on_progress) {
  if (jobs.empty()) return {};
  return Replay{jobs, machine, planner}.run(on_progress);
}

}  // namespace rota::sim
