#include "core/submit.h"

#include "core/advice.h"
#include "core/allocation_limits.h"
#include "core/allocations.h"
#include "core/arrays.h"
#include "core/dependencies.h"
#include "core/device_limits.h"
#include "core/feasibility.h"
#include "core/lifecycle.h"
#include "core/nodes.h"
#include "core/overhead.h"
#include "model/limits.h"
#include "model/text.h"
#include "policy/device_rules.h"
#include "policy/isolation.h"
#include "policy/queues.h"
#include "policy/validation.h"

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
  if (policy::asks_for_devices(spec.shape)) job.owner_groups = caller.groups;
  Result<std::vector<std::string>> remarks = accept_spec(cluster, std::move(spec), job);
  if (!remarks) return pass_on(remarks);
  Result<std::vector<Condition>> unmet = resolve_dependency(cluster, *job.spec, job.id);
  if (!unmet) return pass_on(unmet);
  job.unmet = std::move(*unmet);
  open_device_counters(cluster, job);
  if (job.spec->array) job.array = new_array_progress(*job.spec->array);
  return Draft{std::move(job), std::move(*remarks)};
}

Result<void> check_queue_size(const Cluster& cluster, const Job& job) {
  const QueueSettings& queue = *policy::find_queue(cluster.settings, job.spec->queue);
  if (!queue.max_nodes && !queue.max_tasks && !queue.max_memory) return {};
  plan::Demand demand = plan_request(cluster, job).demand;
  const std::int32_t fullest = (demand.tasks + demand.max_nodes - 1) / demand.max_nodes;
  const Mebibytes memory =
      job.spec->shape.memory_per_node == 0 ? kMaxMemoryMib : demand.on_node(fullest).memory;
  Result<void> allowed = policy::check_size(queue, {demand.min_nodes, demand.tasks, memory});
  demand.counters.clear();
  if (!allowed || renews_allocations(cluster) || cluster.planner.could_ever_run(demand))
    return allowed;
  return fail(
      "{} do not fit within the limits of the queue {}; ask for fewer, or use another queue",
      counted(demand.tasks, "task"), queue.name);
}

Result<std::vector<std::string>> settle_limit(const Cluster& cluster, JobSpec& spec,
                                              const Job& job) {
  const Result<std::optional<std::string>> fitted = fit_limit(cluster, spec, job);
  if (!fitted) return pass_on(fitted);
  Result<std::vector<std::string>> remarks = policy::apply_queue(cluster.settings, spec);
  if (remarks && *fitted) remarks->push_back(**fitted);
  return remarks;
}

WaitReason reason_for(const Cluster& cluster, const Job& draft, const plan::Standing& standing) {
  if (cluster.borrowing && !standing.expected) return WaitReason::Allocation;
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

Result<std::vector<std::string>> accept_spec(const Cluster& cluster, JobSpec spec, Job& job) {
  const Settings& settings = cluster.settings;
  std::vector<std::string> notes;
  Result<std::vector<std::string>> remarks =
      policy::validate(spec, cluster.now)
          .and_then([&] {
            return settle_devices(cluster, spec.shape, job.default_memory_per_cpu, notes);
          })
          .and_then([&] { return policy::choose_build_queue(settings, spec); })
          .and_then([&] { return check_feasible(cluster, spec.shape, job.default_memory_per_cpu); })
          .and_then([&] { return settle_limit(cluster, spec, job); });
  if (!remarks) return remarks;
  remarks->insert(remarks->end(), notes.begin(), notes.end());
  if (const Result<void> isolated = policy::apply_isolation(settings, spec, *remarks); !isolated)
    return pass_on(isolated);
  if ((spec.sealed || !settings.site.shared_files) && !std::exchange(spec.no_shared_files, true) &&
      !spec.interactive && !spec.input.empty() && spec.input != "/dev/null") {
    return fail(ErrorKind::WrongState,
                "{}, so the input file must travel with the job; add --no-shared-files",
                spec.sealed ? "the queue is sealed" : "the nodes of this cluster share no files");
  }
  job.kill_grace = settings.kill_grace;
  job.spec = std::make_shared<const JobSpec>(std::move(spec));
  job.overhead = overhead_of(settings, job);
  return check_queue_size(cluster, job)
      .and_then([&] { return check_devices(cluster, job); })
      .map([&remarks] { return std::move(*remarks); });
}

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
  watch_dependency(cluster, job);
  cluster.to_review.push_back(job.id);
  settle(cluster);
  if (job.array) feed_array(cluster, job.id);
  // The other policies start jobs only in a pass, and the answer should say if this one does.
  if (cluster.settings.planner.policy != Policy::Promise) {
    cluster.planner.replan(cluster.now);
    settle(cluster);
  }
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
  result.staged = draft->job.spec->no_shared_files;
  settle(cluster);
  return result;
}

}  // namespace rota::core
