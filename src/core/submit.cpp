#include "core/submit.h"

#include "core/acceptance.h"
#include "core/activity.h"
#include "core/advice.h"
#include "core/arrays.h"
#include "core/dependencies.h"
#include "core/lifecycle.h"
#include "core/limits.h"
#include "core/nodes.h"
#include "core/plan_request.h"
#include "core/preemption.h"
#include "core/reservations.h"
#include "core/wait_reasons.h"
#include "model/limits.h"

namespace rota::core {
namespace {

// A job that has passed every check, and is in no table yet.
struct Draft {
  Job job;
  std::vector<std::string> remarks;
};

Result<Draft> make_draft(Cluster& cluster, const policy::Caller& caller, JobSpec spec) {
  Job job{.id = cluster.jobs.next_id(),
          .owner = caller.user,
          .default_memory_per_cpu = default_memory_per_cpu(cluster),
          .submitted = cluster.now,
          .changes = {{cluster.now, JobState::Pending}},
          .not_before = spec.begin};
  job.owner_groups = caller.groups;
  Result<std::vector<std::string>> remarks =
      accept_spec(cluster, std::move(spec), job, Scrutiny::Whole);
  if (!remarks) return pass_on(remarks);
  Result<std::vector<Condition>> unmet = resolve_dependency(cluster, *job.spec, job.id);
  if (!unmet) return pass_on(unmet);
  job.unmet = std::move(*unmet);
  const auto tasks =
      static_cast<std::int64_t>(job.spec->array ? job.spec->array->indices.size() : 1);
  if (const Result<void> room = check_waiting(cluster, job, tasks); !room) return pass_on(room);
  open_limits(cluster, job);
  if (job.spec->array) job.array = new_array_progress(*job.spec->array);
  return Draft{std::move(job), std::move(*remarks)};
}

WaitReason reason_for(const Cluster& cluster, const Job& draft, const plan::Standing& standing) {
  if (cluster.borrowing && !standing.expected) return WaitReason::Allocation;
  if (standing.stage == plan::Stage::Parked) return WaitReason::NodesDown;
  if (standing.expected <= cluster.now) return WaitReason::None;
  if (standing.expected == draft.not_before) return WaitReason::BeginTime;
  if (const std::optional<WaitReason> reason = reason_by_rules(cluster, draft, standing))
    return *reason;
  if (standing.stage == plan::Stage::Planned) return WaitReason::Resources;
  return cluster.settings.planner.policy == Policy::Promise ? WaitReason::Budget
                                                            : WaitReason::QueueOrder;
}

void tell_of_reservation(const Cluster& cluster, const Job& job, std::optional<Time> expected,
                         std::vector<std::string>& remarks) {
  if (const std::optional<std::string> other = reservation_before(cluster, job, expected)) {
    remarks.push_back(compose("it cannot end before {}, so it is planned for afterwards", *other));
  }
}

Quote quote(Cluster& cluster, const Job& draft) {
  if (is_blocked(cluster, draft)) return {.reason = WaitReason::Dependency};
  std::vector<plan::Victim> victims;
  if (is_urgent(cluster.settings, draft)) victims = list_victims(cluster);
  const plan::Standing standing =
      cluster.planner.quote(plan_request(cluster, draft), cluster.now, std::move(victims));
  Quote result{.promised = standing.promise,
               .expected = standing.expected,
               .starts_now = standing.expected && *standing.expected <= cluster.now,
               .reason = reason_for(cluster, draft, standing)};
  if (standing.expected)
    result.alternatives = find_alternatives(cluster, draft, *standing.expected);
  return result;
}

}  // namespace

Result<Receipt> on_submit(Cluster& cluster, Submission submission, Time now) {
  cluster.advance(now);
  const policy::Caller& caller = submission.caller;
  if (submission.key.size() > kMaxNameBytes) return fail("the submission's key is too long");
  if (const auto earlier = cluster.jobs.find_submission(caller.user.uid, submission.key)) {
    return Receipt{.job = *earlier, .is_new = false};
  }
  Result<Draft> draft =
      policy::may_set_priority(caller.admin, 0, submission.spec.priority).and_then([&] {
        return make_draft(cluster, caller, std::move(submission.spec));
      });
  if (!draft) return pass_on(draft);
  Receipt receipt{.job = draft->job.id, .remarks = std::move(draft->remarks)};
  if (submission.advise && !submission.hold) {
    receipt.alternatives = quote(cluster, draft->job).alternatives;
  }

  draft->job.key = std::move(submission.key);
  draft->job.submit_node = caller.host;
  draft->job.hold = submission.hold ? Hold::Owner : Hold::None;
  const Job& job = cluster.jobs.insert(std::move(draft->job));
  cluster.jobs.mark_unsaved(job);
  track(cluster, job);
  note_submission(cluster, job);
  watch_dependency(cluster, job);
  cluster.to_review.push_back(job.id);
  settle(cluster);
  if (job.array) feed_array(cluster, job.id);
  // The other policies start jobs only in a pass, and the answer should say if this one does.
  if (cluster.settings.planner.policy != Policy::Promise) {
    cluster.planner.replan(cluster.now);
    settle(cluster);
  }
  if (!cluster.recovering_until) serve_urgent_jobs(cluster);
  if (cluster.settings.planner.policy == Policy::Priority)
    cluster.planner.refresh_forecasts(cluster.now);
  if (const std::optional<plan::Standing> standing = cluster.planner.standing(job.id))
    tell_of_reservation(cluster, job, standing->expected, receipt.remarks);
  return receipt;
}

Result<Quote> on_quote(Cluster& cluster, const User& owner, JobSpec spec, Time now,
                       std::vector<std::string> groups) {
  cluster.advance(now);
  Result<Draft> draft =
      make_draft(cluster, {.user = owner, .groups = std::move(groups)}, std::move(spec));
  if (!draft) return pass_on(draft);
  Quote result = quote(cluster, draft->job);
  result.remarks = std::move(draft->remarks);
  tell_of_reservation(cluster, draft->job, result.expected, result.remarks);
  result.cluster = cluster.settings.cluster_name;
  result.staged = draft->job.spec->no_shared_files;
  settle(cluster);
  return result;
}

}  // namespace rota::core
