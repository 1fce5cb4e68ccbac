#include "core/overdraft.h"

#include "core/lifecycle.h"
#include "core/notices.h"
#include "core/plan_request.h"
#include "core/preemption.h"
#include "model/time_text.h"

namespace rota::core {
namespace {

void signal_for_quota(Cluster& cluster, const Job& job, std::int32_t signal) {
  for (const NodeId node : job.unreported) {
    cluster.effects.emplace_back(SignalRun{node, job.run(), signal, SignalScope::Everything});
  }
}

}  // namespace

void follow_credit(Cluster& cluster, const std::set<std::string>& projects) {
  std::vector<JobId> waiting;
  cluster.jobs.scan([&](const Job& job) {
    if (is_in_line(job) && projects.contains(job.spec->project)) waiting.push_back(job.id);
    return true;
  });
  for (const JobId id : waiting) {
    const Job& job = cluster.jobs.at(id);
    if (!is_in_line(job)) continue;
    plan::Request request = plan_request(cluster, job);
    if (job.promised) {
      cluster.planner.set_gaps_only(id, request.gaps_only);
    } else {
      cluster.planner.change(std::move(request), PromiseCause::AdminChange, cluster.now);
      settle(cluster);
    }
  }
}

void warn_of_soft_quota(Cluster& cluster, const std::vector<JobId>& jobs) {
  for (const JobId id : jobs) {
    Job& job = cluster.jobs.at(id);
    if (job.state != JobState::Running) continue;
    const std::string note = compose("the project {} passed its soft quota", job.spec->project);
    signal_for_quota(cluster, job, cluster.settings.accounting.soft_signal);
    add_note(cluster, job, note);
    notify_owner(cluster, job, Occasion::Quota, note);
  }
}

void end_for_hard_quota(Cluster& cluster, const std::vector<JobId>& jobs) {
  const AccountingSettings& rules = cluster.settings.accounting;
  for (const JobId id : jobs) {
    Job& job = cluster.jobs.at(id);
    const Time latest = cluster.now + rules.hard_interval;
    if (job.state != JobState::Running || (job.cut && job.cut->at <= latest)) continue;
    const std::string note = compose("the project {} reached its hard quota", job.spec->project);
    if (const std::optional<Checkpoint>& checkpoint = job.spec->checkpoint) {
      cut_run(cluster, job,
              {cluster.now + std::min(*checkpoint->grace, rules.hard_interval), true, note});
    } else {
      signal_for_quota(cluster, job, rules.hard_signal);
      cut_run(cluster, job, {latest, false, note});
    }
    notify_owner(
        cluster, job, Occasion::Quota,
        compose("{}, so the job is stopped within {}", note, format_duration(rules.hard_interval)));
  }
}

}  // namespace rota::core
