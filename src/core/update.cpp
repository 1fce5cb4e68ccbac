#include "core/update.h"

#include <algorithm>
#include <map>

#include "core/acceptance.h"
#include "core/arrays.h"
#include "core/breaches.h"
#include "core/control.h"
#include "core/dependencies.h"
#include "core/lifecycle.h"
#include "core/limits.h"
#include "core/plan_request.h"
#include "core/runs.h"
#include "core/spec_changes.h"
#include "model/time_text.h"

namespace rota::core {
namespace {

using SharedSpec = std::shared_ptr<const JobSpec>;

Result<Job*> find_target(Cluster& cluster, const policy::Caller& caller, const JobRef& ref) {
  Job* job = cluster.jobs.find(ref.id);
  if (job == nullptr || (ref.tasks && !job->array)) return no_such_job(ref);
  if (const Result<void> allowed = policy::may_control(caller, *job); !allowed) {
    return pass_on(allowed);
  }
  if (ref.tasks) {
    if (ref.tasks->size() != 1) return fail("name one task, or the whole array {}", number(ref.id));
    const std::uint32_t index = ref.tasks->front();
    if (job->array->unborn.contains(index)) return &bring_forth(cluster, *job, index);
    const std::optional<JobId> task = cluster.jobs.find_task({ref.id, index});
    if (!task) return no_such_job(ref);
    job = &cluster.jobs.at(*task);
  }
  if (has_ended(job->state) || job->state == JobState::Completing) {
    return fail(ErrorKind::WrongState, "job {} has already ended; submit a new one",
                job_label(*job));
  }
  return job;
}

using Lines = std::vector<std::string>;

// Until when its hours and its reservation let a running job go on.
Time end_of_window(const Cluster& cluster, const Job& job) {
  const plan::Demand demand = plan_request(cluster, job).demand;
  const Time start = *job.start;
  Time end =
      job.spec->reservation.empty() || demand.reservation != plan::kNoClosure ? kNever : start;
  for (const auto& times : demand.windows) {
    const Interval window = times->window_after(start);
    end = std::min(end, window.begin <= start ? window.end : start);
  }
  return end;
}

// Gives a running job's slot the length that `wanted` needs. Returns the promises that broke.
Result<Lines> resize_run(Cluster& cluster, const Job& job, const Job& wanted,
                         const policy::Caller& caller, bool force) {
  if (job.cut) {
    return fail(ErrorKind::WrongState, "job {} is being stopped ({}), so its limit must stay",
                job_label(job), job.cut->note);
  }
  const std::string what =
      compose("giving job {} {}", job_label(job), format_duration(*wanted.spec->limit));
  const Interval run{*job.start, run_deadline(wanted)};
  const char* otherwise = caller.admin ? "add --force" : "ask an admin";
  if (const Time last = end_of_window(cluster, wanted);
      !force && run.end > std::max(last, run_deadline(job))) {
    const Duration most =
        std::chrono::floor<std::chrono::seconds>(std::max(last, run_deadline(job)) - run.begin);
    const std::string rule =
        job.spec->reservation.empty()
            ? compose("its hours, as {}", describe_hours(cluster.settings, wanted))
            : "the reservation " + job.spec->reservation;
    return fail(ErrorKind::Denied, "{} would take it past the end of {}; use -t {} at most, or {}",
                what, rule, format_duration(job.spent + most), otherwise);
  }
  // A limit that has passed already stops the job now, and its cleanup takes as long as ever.
  const Time end = std::max(run.end, std::min(cluster.now, run_deadline(job))) + job.overhead;
  const plan::Verdict verdict = cluster.planner.resize(job.id, end, force, cluster.now);
  if (verdict.done) return describe_breaches(cluster, verdict.breaches);
  if (caller.admin && !verdict.breaches.empty())
    return refuse_breaches(cluster, what, verdict.breaches);
  return fail(ErrorKind::WrongState,
              "job {} cannot have {}: its nodes are {} by then; ask for less, or {}",
              job_label(job), format_duration(*wanted.spec->limit),
              verdict.breaches.empty() ? "reserved or gone" : "promised to other jobs", otherwise);
}

Result<Lines> update_running(Cluster& cluster, Job& job, const Job& wanted,
                             const policy::Caller& caller, bool force) {
  const SharedSpec& spec = wanted.spec;
  JobSpec permitted = *job.spec;
  permitted.name = spec->name;
  permitted.comment = spec->comment;
  permitted.limit = spec->limit;
  permitted.warnings = spec->warnings;
  permitted.notices = spec->notices;
  permitted.annotations = spec->annotations;
  if (permitted != *spec) {
    return fail(ErrorKind::WrongState,
                "job {} is running, so only its name, comment, notices and time limit can change",
                job_label(job));
  }
  const auto uses_name = [](const std::string& pattern) {
    return pattern.find("%x") != std::string::npos;
  };
  if (spec->name != job.spec->name && (uses_name(spec->output) || uses_name(spec->error) ||
                                       std::ranges::any_of(spec->stage_out, uses_name))) {
    return fail(ErrorKind::WrongState,
                "job {} is running and its files are named after it (%x), so its name must stay; "
                "use --comment",
                job_label(job));
  }
  const bool new_limit = spec->limit != job.spec->limit;
  Result<Lines> broken = new_limit ? resize_run(cluster, job, wanted, caller, force) : Lines{};
  if (!broken) return broken;
  job.terms = wanted.terms;
  replace_spec(cluster, job, spec);
  if (new_limit) send_limit(cluster, job);
  return broken;
}

// `unmet` is given if the dependency is new.
void update_waiting(Cluster& cluster, Job& job, const Job& wanted,
                    const std::optional<std::vector<Condition>>& unmet, PromiseCause cause) {
  const SharedSpec old = job.spec;
  const SharedSpec& spec = wanted.spec;
  const Duration old_overhead = std::exchange(job.overhead, wanted.overhead);
  const bool regrouped =
      std::exchange(job.owner_groups, wanted.owner_groups) != wanted.owner_groups;
  job.kill_grace = wanted.kill_grace;
  job.terms = wanted.terms;
  replace_spec(cluster, job, spec);
  open_limits(cluster, job);
  if (spec->begin != old->begin) job.not_before = spec->begin;
  if (unmet) {
    unwatch_dependency(cluster, job);
    job.unmet = *unmet;
    watch_dependency(cluster, job);
    if (is_blocked(cluster, job)) make_ineligible(cluster, job, cause);
  }
  const auto claims = [](const JobSpec& of) {
    return std::tie(of.shape, of.limit, of.begin, of.queue, of.priority, of.sealed, of.project,
                    of.reservation, of.application, of.quantum);
  };
  const bool moves = claims(*spec) != claims(*old) || regrouped || job.overhead != old_overhead;
  if (job.eligible && moves) {
    job.eligible = std::max(std::min(*job.eligible, cluster.now), job.not_before.value_or(Time{}));
    // A promise that was given on other terms does not go with the job into the gaps.
    if (cause == PromiseCause::OwnerChange && job.promised && !job.array &&
        plan_request(cluster, job).gaps_only)
      make_ineligible(cluster, job, cause);
    if (is_in_line(job)) replan_job(cluster, job, cause);
  }
  cluster.to_review.push_back(job.id);
}

// What becomes of the waiting tasks that were updated apart from `array`: they keep their own
// values wherever `wanted` changes nothing.
Result<std::map<JobId, Job>> draft_tasks_apart(Cluster& cluster, const Job& array,
                                               const Job& wanted, const policy::Caller& caller,
                                               Scrutiny scrutiny) {
  std::map<JobId, Job> drafts;
  if (!array.array) return drafts;
  for (const JobId id : cluster.jobs.tasks_of(array.id)) {
    const Job& task = cluster.jobs.at(id);
    if (task.state != JobState::Pending || task.spec == array.spec || *task.spec == *array.spec)
      continue;
    Job& draft = drafts.emplace(id, task).first->second;
    if (policy::acts_as_owner(caller, task)) draft.owner_groups = caller.groups;
    const Result<Lines> accepted =
        accept_spec(cluster, with_changes(*task.spec, *array.spec, *wanted.spec), draft, scrutiny);
    if (accepted) continue;
    return fail(accepted.error().kind,
                "task {} has changes of its own, so update it first or cancel it: {}",
                job_label(task), accepted.error().message);
  }
  return drafts;
}

Result<void> apply(Cluster& cluster, Job& job, const Job& wanted, const policy::Caller& caller,
                   Scrutiny scrutiny) {
  const PromiseCause cause = policy::cause_of_change(caller, job);
  const SharedSpec& spec = wanted.spec;
  const Result<std::map<JobId, Job>> apart =
      draft_tasks_apart(cluster, job, wanted, caller, scrutiny);
  if (!apart) return pass_on(apart);
  if (spec->queue != job.spec->queue) {
    const auto tasks = job.array ? std::int64_t{cluster.arrays.at(job.id).waiting} +
                                       static_cast<std::int64_t>(job.array->unborn.size())
                                 : 1;
    if (Result<void> room = check_waiting(cluster, wanted, tasks, true); !room) return room;
  }
  std::optional<std::vector<Condition>> unmet;
  if (spec->dependency != job.spec->dependency) {
    JobSpec as_job = *spec;
    if (job.task) as_job.array.reset();
    Result<std::vector<Condition>> resolved = resolve_dependency(cluster, as_job, job.id);
    if (!resolved) return pass_on(resolved);
    unmet = std::move(*resolved);
  }
  update_waiting(cluster, job, wanted, unmet, cause);
  if (!job.array) return {};
  for (const JobId id : cluster.jobs.tasks_of(job.id)) {
    Job& task = cluster.jobs.at(id);
    if (task.state != JobState::Pending) continue;
    if (unmet) unmet = task_conditions(cluster, job, task.task->index);
    const auto own = apart->find(id);
    update_waiting(cluster, task, own == apart->end() ? wanted : own->second, unmet, cause);
  }
  return {};
}

// An admin may change what a job asks for, but not what it does in its owner's name.
Result<void> check_rights(const policy::Caller& caller, const Job& job, const JobSpec& spec) {
  const auto deeds = [](const JobSpec& of) {
    return std::tie(of.directory, of.input, of.output, of.error, of.before_hook, of.after_hook,
                    of.stage_out, of.binds, of.root);
  };
  if (!policy::acts_as_owner(caller, job) && deeds(spec) != deeds(*job.spec)) {
    return fail(ErrorKind::Denied, "only {} can change the files and hooks of job {}",
                job.owner.name, job_label(job));
  }
  return policy::may_set_priority(caller.admin, job.spec->priority, spec.priority);
}

Result<Receipt> update(Cluster& cluster, const policy::Caller& caller, const JobRef& ref,
                       JobSpec spec, bool force) {
  if (force && !caller.admin) return pass_on(policy::require_admin(caller, "force a change"));
  const Result<Job*> target = find_target(cluster, caller, ref);
  if (!target) return pass_on(target);
  Job& job = **target;
  if (spec.array != job.spec->array || spec.interactive != job.spec->interactive) {
    return fail("an array's tasks and its % limit cannot change; cancel tasks, or submit more");
  }
  const Scrutiny scrutiny = force ? Scrutiny::Forced : Scrutiny::Changes;
  Job wanted = job;
  if (policy::acts_as_owner(caller, job)) wanted.owner_groups = caller.groups;
  Result<std::vector<std::string>> remarks = check_rights(caller, job, spec).and_then([&] {
    return accept_spec(cluster, std::move(spec), wanted, scrutiny);
  });
  if (!remarks) return pass_on(remarks);
  if (*wanted.spec != *job.spec) {
    const Result<Lines> broken =
        job.state == JobState::Running && !job.array
            ? update_running(cluster, job, wanted, caller, force)
            : apply(cluster, job, wanted, caller, scrutiny).map([] { return Lines{}; });
    if (!broken) return pass_on(broken);
    remarks->insert(remarks->end(), broken->begin(), broken->end());
    add_note(cluster, job, "updated by " + caller.user.name);
    if (force || !policy::acts_as_owner(caller, job)) {
      cluster.audit(caller, compose("update job {} of {}{}", job_label(job), job.owner.name,
                                    force ? " --force" : ""));
    }
  }
  return Receipt{.job = job.id, .is_new = false, .remarks = std::move(*remarks)};
}

}  // namespace

Result<Receipt> on_update(Cluster& cluster, const policy::Caller& caller, const JobRef& ref,
                          JobSpec spec, Time now, bool force) {
  cluster.advance(now);
  Result<Receipt> receipt = update(cluster, caller, ref, std::move(spec), force);
  settle(cluster);
  return receipt;
}

}  // namespace rota::core
