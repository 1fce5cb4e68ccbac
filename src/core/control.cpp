#include "core/control.h"

#include <algorithm>
#include <array>

#include "core/acceptance.h"
#include "core/arrays.h"
#include "core/lifecycle.h"
#include "core/limits.h"
#include "core/preemption.h"
#include "core/reservations.h"
#include "core/runs.h"
#include "model/job_filter.h"
#include "model/limits.h"
#include "policy/validation.h"

namespace rota::core {
namespace {

Failure wrong_state(const Job& job, std::string_view advice) {
  if (has_ended(job.state)) {
    return fail(ErrorKind::WrongState, "job {} has already ended ({})", job_label(job),
                state_name(job.state));
  }
  return fail(ErrorKind::WrongState, "job {} is {}; {}", job_label(job), state_name(job.state),
              advice);
}

// One request, applied job by job. An array's record stands for its unborn tasks.
class Order {
 public:
  Order(Cluster& cluster, const policy::Caller& caller, const Control& control)
      : cluster_(cluster), caller_(caller), control_(control) {}

  // Empty if the filter passes over the job.
  std::optional<Result<void>> apply_if_selected(Job& job) {
    if (!selects(job)) return std::nullopt;
    if (Result<void> allowed = policy::may_control(caller_, job); !allowed) return allowed;
    if (is_repeat(job)) return Result<void>{};
    Result<void> result = apply(job);
    if (!result) return result;
    remember(job);
    // An array that is acted on as a whole speaks for its tasks.
    if (!job.task || !is_repeat(cluster_.jobs.at(job.task->array))) audit(job, job_label(job));
    return result;
  }

  // Succeeds if the action applied to any of the jobs that `ref` covers.
  Result<void> apply_to(const JobRef& ref) {
    Job* job = cluster_.jobs.find(ref.id);
    if (job == nullptr || (ref.tasks && !job->array)) return no_such_job(ref);
    if (!job->array) {
      return apply_if_selected(*job).value_or(
          fail(ErrorKind::WrongState,
               "job {} is {} and does not match the other options, so it was left alone",
               job_label(*job), state_name(job->state)));
    }
    if (Result<void> allowed = policy::may_control(caller_, *job); !allowed) return allowed;

    std::optional<Result<void>> outcome =
        ref.tasks ? prepare_named_tasks(*job, ref) : apply_if_selected(*job);
    for (const JobId id : cluster_.jobs.tasks_of(ref.id)) {
      Job& task = cluster_.jobs.at(id);
      if (!covers(ref, task) || (has_ended(task.state) && !ref.tasks)) continue;
      std::optional<Result<void>> result = apply_if_selected(task);
      if (result && (!outcome || !*outcome)) outcome = std::move(result);
    }
    if (outcome) return *outcome;
    if (!ref.tasks || !control_.filter.states.empty() || is_repeat(*job)) return {};
    return fail(ErrorKind::WrongState, "job {} has already ended", format_job_ref(ref));
  }

 private:
  bool selects(const Job& job) const {
    const bool stands_for_waiting_tasks = job.array && !has_ended(job.state);
    return matches_attributes(control_.filter, job, caller_.user.uid) &&
           matches_state(control_.filter, stands_for_waiting_tasks ? JobState::Pending : job.state);
  }

  bool is_repeat(const Job& job) const {
    return !control_.key.empty() && job.last_request == control_.key;
  }

  void remember(Job& job) {
    job.last_request = control_.key;
    cluster_.jobs.mark_unsaved(job);
  }

  void audit(const Job& job, const std::string& label) {
    constexpr std::array<std::string_view, 6> kVerbs{"cancel",  "hold",   "release",
                                                     "requeue", "signal", "preempt"};
    if (policy::acts_as_owner(caller_, job)) return;
    cluster_.audit(caller_, compose("{} job {} of {}", kVerbs.at(number(control_.action)), label,
                                    job.owner.name));
  }

  std::string by_whom(std::string_view verb) const {
    return compose("{} by {}", verb, caller_.user.name);
  }

  // Deals with the named tasks that are not jobs yet. Empty if that decides nothing.
  std::optional<Result<void>> prepare_named_tasks(Job& array, const JobRef& ref) {
    if (IndexSet{array.spec->array->indices}.extract(*ref.tasks).empty()) return no_such_job(ref);
    if (!selects(array)) return std::nullopt;
    const IndexSet unborn = IndexSet{array.array->unborn}.extract(*ref.tasks);
    if (unborn.empty()) return std::nullopt;
    if (control_.action == Action::Cancel) {
      array.cancelled_by = caller_.user.uid;
      drop_tasks(cluster_, array, unborn, by_whom("cancelled"));
      remember(array);
      audit(array, format_job_ref(ref));
      return Result<void>{};
    }
    if (control_.action != Action::Hold && control_.action != Action::Release) {
      return fail(ErrorKind::WrongState, "job {} has not started", format_job_ref(ref));
    }
    unborn.for_each([&](std::uint32_t index) { bring_forth(cluster_, array, index); });
    return std::nullopt;
  }

  Result<void> apply(Job& job) {
    switch (control_.action) {
      case Action::Cancel: return cancel(job);
      case Action::Hold: return hold(job);
      case Action::Release: return release(job);
      case Action::Requeue: return run_again(job);
      case Action::Signal: return signal(job);
      case Action::Preempt: return interrupt(job);
    }
    return fail("this controller does not know that action");
  }

  Result<void> cancel(Job& job) {
    if (has_ended(job.state)) return wrong_state(job, {});
    const std::string note = by_whom("cancelled");
    if (job.state != JobState::Completing || job.fate == JobState::Pending) {
      job.cancelled_by = caller_.user.uid;
    }
    if (job.array) {
      drop_tasks(cluster_, job, job.array->unborn, note);
    } else if (job.state == JobState::Pending) {
      if (job.task) pass_on_array_promise(job);
      end_job(cluster_, job, JobState::Cancelled, cluster_.now, note);
    } else if (job.state == JobState::Running || job.fate == JobState::Pending) {
      order_stop(cluster_, job, JobState::Cancelled, note);
    }
    return {};
  }

  // An array's promise is that of one of its tasks, and goes with that task.
  void pass_on_array_promise(const Job& task) {
    Job& array = cluster_.jobs.at(task.task->array);
    if (!array.start && array.promised == task.promised && !is_repeat(array)) {
      withdraw_promise(cluster_, array, cause(task));
    }
  }

  PromiseCause cause(const Job& job) const { return policy::cause_of_change(caller_, job); }

  Hold kind_of_hold(const Job& job) const {
    return policy::acts_as_owner(caller_, job) ? Hold::Owner : Hold::Admin;
  }

  // For a job on its way back into the queue.
  void hold_if_asked(Job& job) const {
    if (control_.hold) job.hold = std::max(job.hold, kind_of_hold(job));
  }

  Result<void> hold(Job& job) {
    if (has_ended(job.state) || (job.state != JobState::Pending && !job.array)) {
      return wrong_state(job, "only a waiting job can be held, so requeue or cancel it");
    }
    const Hold kind = kind_of_hold(job);
    if (job.hold >= kind) return {};
    job.hold = kind;
    make_ineligible(cluster_, job, cause(job));
    add_note(cluster_, job, by_whom("held"));
    return {};
  }

  Result<void> release(Job& job) {
    if (has_ended(job.state) || (job.state != JobState::Pending && !job.array)) {
      return wrong_state(job, "only a waiting job can be released");
    }
    if (job.hold == Hold::None) return {};
    if (Result<void> allowed = policy::may_release(caller_, job); !allowed) return allowed;
    job.hold = Hold::None;
    add_note(cluster_, job, by_whom("released"));
    cluster_.to_review.push_back(job.id);
    return {};
  }

  Result<void> run_again(Job& job) {
    if (job.array) {
      return fail(ErrorKind::WrongState,
                  "no task of array {0} is running; name tasks, as in {0}_{1}", number(job.id),
                  job.spec->array->indices.front());
    }
    if (job.spec->interactive) {
      return fail(ErrorKind::WrongState, "job {} is interactive; start it again with rota run",
                  job_label(job));
    }
    if (job.state == JobState::Pending) return wrong_state(job, "it is in the queue already");
    Job trial = job;
    if (policy::acts_as_owner(caller_, job)) trial.owner_groups = caller_.groups;
    if (!has_ended(job.state)) {
      if (Result<void> allowed = check_standing(cluster_, trial); !allowed && !caller_.admin)
        return allowed;
      hold_if_asked(job);
      order_stop(cluster_, job, JobState::Pending, by_whom("requeued"));
      return {};
    }
    if (job.end < cluster_.now - kPayloadLifetime) {
      return fail(ErrorKind::WrongState,
                  "job {} ended more than {} days ago and its script is gone; submit it again",
                  job_label(job), kPayloadLifetime.count());
    }
    // Its queue, licences or nodes may have gone since.
    trial.spent = {};
    JobSpec spec = *job.spec;
    if (!spec.reservation.empty() && !find_reservation(cluster_, spec.reservation))
      spec.reservation.clear();
    if (const auto possible = accept_spec(cluster_, std::move(spec), trial, Scrutiny::Whole);
        !possible)
      return pass_on(possible);
    if (Result<void> room = check_waiting(cluster_, trial, 1); !room) return room;
    job.terms = trial.terms;
    job.owner_groups = trial.owner_groups;
    if (trial.spec->project != job.spec->project) {
      JobSpec charged = *job.spec;
      charged.project = trial.spec->project;
      job.spec = std::make_shared<const JobSpec>(std::move(charged));
    }
    hold_if_asked(job);
    requeue(cluster_, job, by_whom("requeued"));
    return {};
  }

  Result<void> check_reachable(const Job& job) const {
    for (const NodeId id : job.unreported) {
      if (cluster_.node(id).connected) continue;
      return fail(ErrorKind::Unavailable, "job {} runs on {}, which does not answer; try again",
                  job_label(job), cluster_.node(id).record.name);
    }
    return {};
  }

  Result<void> interrupt(Job& job) {
    if (job.array)
      return fail(ErrorKind::WrongState, "no task of array {} is running", number(job.id));
    if (job.state != JobState::Running)
      return wrong_state(job, "only a running job can be preempted");
    return check_reachable(job)
        .and_then([&] { return preempt(cluster_, job, by_whom("preempted")); })
        .map([&] { hold_if_asked(job); });
  }

  Result<void> signal(Job& job) {
    if (job.array)
      return fail(ErrorKind::WrongState, "no task of array {} is running", number(job.id));
    if (job.state == JobState::Pending || has_ended(job.state)) {
      return wrong_state(job, "only a running job can get a signal");
    }
    if (Result<void> reached = check_reachable(job); !reached) return reached;
    for (const NodeId id : job.unreported) {
      cluster_.effects.emplace_back(SignalRun{id, job.run(), control_.signal, control_.scope});
    }
    return {};
  }

  Cluster& cluster_;
  const policy::Caller& caller_;
  const Control& control_;
};

Result<void> validate(const Control& control) {
  if (control.key.size() > kMaxNameBytes) return fail("the request's key is too long");
  for (const JobRef& ref : control.filter.refs) {
    if (control.action != Action::Cancel && ref.tasks && ref.tasks->size() > kMaxNamedTasks) {
      return fail("at most {} tasks can be named at once; name the whole array, {}", kMaxNamedTasks,
                  number(ref.id));
    }
  }
  return control.action == Action::Signal ? policy::validate_signal(control.signal)
                                          : Result<void>{};
}

}  // namespace

Failure no_such_job(const JobRef& ref) {
  return fail(ErrorKind::NotFound, "there is no job {}; `rota queue` and `rota history` list jobs",
              format_job_ref(ref));
}

Result<std::vector<ControlResult>> on_control(Cluster& cluster, const policy::Caller& caller,
                                              const Control& control, Time now) {
  cluster.advance(now);
  if (const Result<void> valid = validate(control); !valid) return pass_on(valid);
  Order order{cluster, caller, control};
  std::vector<ControlResult> results;
  for (const JobRef& ref : control.filter.refs) {
    const Result<void> result = order.apply_to(ref);
    results.push_back({format_job_ref(ref), result ? std::nullopt : std::optional{result.error()}});
  }
  if (control.filter.refs.empty()) {
    std::vector<JobId> ids;
    cluster.jobs.scan({}, control.filter, caller.user.uid, [&ids](const Job& job) {
      ids.push_back(job.id);
      return true;
    });
    for (const JobId id : ids) {
      Job& job = cluster.jobs.at(id);
      if (has_ended(job.state)) continue;
      const std::optional<Result<void>> result = order.apply_if_selected(job);
      // An array that was acted on as a whole speaks for its tasks.
      const bool spoken_for =
          job.task && cluster.jobs.at(job.task->array).last_request == control.key;
      if (result && *result && !spoken_for) results.push_back({job_label(job), std::nullopt});
    }
  }
  settle(cluster);
  return results;
}

void on_client_gone(Cluster& cluster, const policy::Caller& caller, JobId job, Time now) {
  const Job* found = cluster.jobs.find(job);
  if (found == nullptr || !found->spec->interactive) return;
  (void)on_control(cluster, caller, {.action = Action::Cancel, .filter = {.refs = {{job}}}}, now);
}

}  // namespace rota::core
