#include "core/submit.h"

#include "core/advice.h"
#include "core/arrays.h"
#include "core/dependencies.h"
#include "core/feasibility.h"
#include "core/lifecycle.h"
#include "core/nodes.h"
#include "model/limits.h"
#include "policy/queues.h"
#include "policy/validation.h"

namespace rota::core {
namespace {

// A job that has passed every check, and is in no table yet.
struct Draft {
  Job job;
  std::vector<std::string> remarks;
};

Result<Draft> make_draft(Cluster& cluster, const User& owner, JobSpec spec) {
  Job job{.id = cluster.jobs.next_id(),
          .owner = owner,
          .default_memory_per_cpu = default_memory_per_cpu(cluster),
          .submitted = cluster.now,
          .changes = {{cluster.now, JobState::Pending}},
          .not_before = spec.begin};
  Result<std::vector<std::string>> remarks = accept_spec(cluster, spec, job.default_memory_per_cpu);
  if (!remarks) return pass_on(remarks);
  Result<std::vector<Condition>> unmet = resolve_dependency(cluster, spec, job.id);
  if (!unmet) return pass_on(unmet);
  job.unmet = std::move(*unmet);
  if (spec.array) job.array = new_array_progress(*spec.array);
  job.spec = std::make_shared<const JobSpec>(std::move(spec));
  return Draft{std::move(job), std::move(*remarks)};
}

WaitReason reason_for(const Cluster& cluster, const Job& draft, const plan::Standing& standing) {
  if (standing.stage == plan::Stage::Parked) return WaitReason::NodesDown;
  if (standing.expected <= cluster.now) return WaitReason::None;
  if (standing.expected == draft.not_before) return WaitReason::BeginTime;
  if (standing.stage == plan::Stage::Planned) return WaitReason::Resources;
  return cluster.settings.planner.policy == Policy::Promise ? WaitReason::Budget
                                                            : WaitReason::QueueOrder;
}

Quote quote(Cluster& cluster, const Job& draft) {
  if (is_blocked(cluster, draft)) return {.reason = WaitReason::Dependency};
  const plan::Standing standing = cluster.planner.quote(plan_request(cluster, draft), cluster.now);
  Quote result{.promised = standing.promise,
               .expected = standing.expected,
               .starts_now = standing.expected && *standing.expected <= cluster.now,
               .reason = reason_for(cluster, draft, standing)};
  if (standing.expected)
    result.alternatives = find_alternatives(cluster, draft, *standing.expected);
  return result;
}

}  // namespace

Result<std::vector<std::string>> accept_spec(const Cluster& cluster, JobSpec& spec,
                                             Mebibytes memory_per_cpu) {
  return policy::validate(spec, cluster.now)
      .and_then([&] { return check_feasible(cluster, spec.shape, memory_per_cpu); })
      .and_then([&] { return policy::apply_queue(cluster.settings, spec); });
}

Result<Receipt> on_submit(Cluster& cluster, Submission submission, Time now) {
  cluster.advance(now);
  if (submission.key.size() > kMaxNameBytes) return fail("the submission's key is too long");
  if (const auto earlier = cluster.jobs.find_submission(submission.owner.uid, submission.key)) {
    return Receipt{.job = *earlier, .is_new = false};
  }
  Result<Draft> draft = make_draft(cluster, submission.owner, std::move(submission.spec));
  if (!draft) return pass_on(draft);
  Receipt receipt{.job = draft->job.id, .remarks = std::move(draft->remarks)};
  if (submission.advise && !submission.hold) {
    receipt.alternatives = quote(cluster, draft->job).alternatives;
  }

  draft->job.key = std::move(submission.key);
  draft->job.hold = submission.hold ? Hold::Owner : Hold::None;
  const Job& job = cluster.jobs.insert(std::move(draft->job));
  cluster.jobs.mark_unsaved(job);
  track(cluster, job);
  watch_dependency(cluster, job);
  cluster.to_review.push_back(job.id);
  settle(cluster);
  if (job.array) feed_array(cluster, job.id);
  return receipt;
}

Result<Quote> on_quote(Cluster& cluster, const User& owner, JobSpec spec, Time now) {
  cluster.advance(now);
  Result<Draft> draft = make_draft(cluster, owner, std::move(spec));
  if (!draft) return pass_on(draft);
  Quote result = quote(cluster, draft->job);
  result.remarks = std::move(draft->remarks);
  settle(cluster);
  return result;
}

}  // namespace rota::core
