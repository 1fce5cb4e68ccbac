#include "core/dependencies.h"

#include <algorithm>

#include "core/arrays.h"
#include "core/lifecycle.h"
#include "model/text.h"

namespace rota::core {
namespace {

enum class Verdict : std::uint8_t { Open, Met, Never };

// How far the job or task that a condition names has come.
struct Progress {
  JobState state = JobState::Pending;
  std::optional<Time> start;
};

std::string target_label(const Condition& condition) {
  const std::string id = std::to_string(number(condition.job));
  return condition.task ? compose("{}_{}", id, *condition.task) : id;
}

Progress progress_of(const Cluster& cluster, const Condition& condition) {
  const Job& job = cluster.jobs.at(condition.job);
  if (!job.array) return {job.state, job.start};
  if (!condition.task) {
    const bool all_begun = has_ended(job.state) ||
                           (job.array->unborn.empty() && cluster.arrays.at(job.id).waiting == 0);
    return all_begun ? Progress{job.state, job.start} : Progress{};
  }
  if (const std::optional<JobId> id = cluster.jobs.find_task({job.id, *condition.task})) {
    const Job& task = cluster.jobs.at(*id);
    return {task.state, task.start};
  }
  return {state_in_record(job, *condition.task), std::nullopt};
}

Verdict judge(const Cluster& cluster, const Condition& condition, const Job& job) {
  if (condition.kind == DependencyKind::Singleton) {
    const auto group = cluster.namesakes.find({job.owner.uid, job.spec->name});
    const bool first =
        group == cluster.namesakes.end() || *group->second.begin() >= job.payload_id();
    return first ? Verdict::Met : Verdict::Open;
  }
  const JobState state = progress_of(cluster, condition).state;
  if (condition.kind == DependencyKind::After) {
    return state == JobState::Pending ? Verdict::Open : Verdict::Met;
  }
  if (!has_ended(state)) return Verdict::Open;
  const bool ok = state == JobState::Completed;
  const bool missed = (condition.kind == DependencyKind::AfterOk && !ok) ||
                      (condition.kind == DependencyKind::AfterNotOk && ok);
  return missed ? Verdict::Never : Verdict::Met;
}

std::string why_never(const Cluster& cluster, const Condition& condition) {
  return compose("the dependency {} cannot be met: job {} ended as {}", format_condition(condition),
                 target_label(condition), state_name(progress_of(cluster, condition).state));
}

// Whether `from` waits, by any route, for `self` or one of its tasks.
bool leads_back(const Cluster& cluster, JobId from, JobId self) {
  std::set<JobId> seen;
  for (std::vector<JobId> open{from}; !open.empty();) {
    const Job* job = cluster.jobs.find(open.back());
    open.pop_back();
    if (job == nullptr || !seen.insert(job->id).second) continue;
    if (job->id == self) return true;
    if (job->task) open.push_back(job->task->array);
    for (const Condition& condition : job->unmet) {
      if (condition.kind != DependencyKind::Singleton) {
        open.push_back(condition.job);
      } else if (!has_ended(job->state) && !job->task) {
        const std::set<JobId>& group = cluster.namesakes.at({job->owner.uid, job->spec->name});
        open.insert(open.end(), group.begin(), group.lower_bound(job->id));
      }
    }
  }
  return false;
}

Result<Condition> resolve(const Cluster& cluster, Condition condition, const JobSpec& spec,
                          JobId self) {
  if (condition.kind == DependencyKind::Singleton) return condition;
  const Job* target = cluster.jobs.find(condition.job);
  if (target == nullptr ||
      (condition.task &&
       !(target->array && target->spec->array->indices.contains(*condition.task)))) {
    return fail(ErrorKind::NotFound,
                "the dependency names job {}, which does not exist; `rota history` lists jobs",
                target_label(condition));
  }
  // Nothing can wait for a job that is only now being submitted.
  if (self <= cluster.jobs.last_id() && leads_back(cluster, condition.job, self)) {
    return fail("the dependency on job {} would form a circle; depend on another job",
                target_label(condition));
  }
  if (condition.kind != DependencyKind::AfterCorr) return condition;
  // Without two arrays nothing corresponds, and the whole of the other job must succeed.
  if (!spec.array || !target->array || condition.task) {
    condition.kind = DependencyKind::AfterOk;
  } else if (spec.dependency.any && spec.dependency.conditions.size() > 1) {
    return fail("aftercorr cannot be one of several choices; join the conditions with ',' not '?'");
  }
  return condition;
}

void apply_met(Cluster& cluster, Job& job, const Condition& condition) {
  if (condition.kind == DependencyKind::AfterCorr) {
    drop_unmatched_tasks(cluster, job, cluster.jobs.at(condition.job));
  } else if (condition.delay > Duration::zero()) {
    const Time due = progress_of(cluster, condition).start.value_or(cluster.now) + condition.delay;
    job.not_before = std::max(due, job.not_before.value_or(due));
  }
}

std::string_view awaited_event(DependencyKind kind) {
  switch (kind) {
    case DependencyKind::After: return "start";
    case DependencyKind::AfterOk: return "end successfully";
    case DependencyKind::AfterNotOk: return "fail";
    case DependencyKind::AfterCorr: return "complete its matching tasks";
    default: return "end";
  }
}

}  // namespace

Result<std::vector<Condition>> resolve_dependency(const Cluster& cluster, const JobSpec& spec,
                                                  JobId self) {
  std::vector<Condition> conditions;
  std::vector<Condition> hopeless;
  for (const Condition& written : spec.dependency.conditions) {
    const Result<Condition> condition = resolve(cluster, written, spec, self);
    if (!condition) return pass_on(condition);
    conditions.push_back(*condition);
    if (condition->kind != DependencyKind::Singleton &&
        judge(cluster, *condition, {}) == Verdict::Never) {
      hopeless.push_back(*condition);
    }
  }
  if (!hopeless.empty() && (!spec.dependency.any || hopeless.size() == conditions.size())) {
    return fail("{}; use afterany, or requeue that job first",
                why_never(cluster, hopeless.front()));
  }
  return conditions;
}

std::vector<Condition> task_conditions(const Cluster& cluster, const Job& array,
                                       std::uint32_t index) {
  std::vector<Condition> conditions = array.unmet;
  for (Condition& condition : conditions) {
    if (condition.kind != DependencyKind::AfterCorr) continue;
    condition.kind = DependencyKind::AfterOk;
    if (cluster.jobs.at(condition.job).spec->array->indices.contains(index)) condition.task = index;
  }
  return conditions;
}

void watch_dependency(Cluster& cluster, const Job& job) {
  for (const Condition& condition : job.unmet) {
    if (condition.kind != DependencyKind::Singleton)
      cluster.dependents[condition.job].insert(job.id);
  }
}

void unwatch_dependency(Cluster& cluster, const Job& job) {
  for (const Condition& condition : job.unmet) {
    const auto waiters = cluster.dependents.find(condition.job);
    if (waiters == cluster.dependents.end()) continue;
    waiters->second.erase(job.id);
    if (waiters->second.empty()) cluster.dependents.erase(waiters);
  }
}

void wake_dependents(Cluster& cluster, const Job& job) {
  const auto wake = [&cluster](JobId id) {
    const auto waiters = cluster.dependents.find(id);
    if (waiters == cluster.dependents.end()) return;
    cluster.to_review.insert(cluster.to_review.end(), waiters->second.begin(),
                             waiters->second.end());
  };
  wake(job.id);
  if (job.task) wake(job.task->array);
}

bool is_blocked(const Cluster& cluster, const Job& job) {
  const auto met = [&](const Condition& condition) {
    return judge(cluster, condition, job) == Verdict::Met;
  };
  if (job.unmet.empty()) return false;
  return job.spec->dependency.any ? std::ranges::none_of(job.unmet, met)
                                  : !std::ranges::all_of(job.unmet, met);
}

bool review_dependency(Cluster& cluster, Job& job) {
  const bool any = job.spec->dependency.any;
  std::vector<Condition> open;
  std::optional<Condition> hopeless;
  bool one_met = false;
  for (const Condition& condition : job.unmet) {
    const Verdict verdict = judge(cluster, condition, job);
    if (verdict == Verdict::Open) open.push_back(condition);
    if (verdict == Verdict::Never) hopeless = condition;
    if (verdict != Verdict::Met) continue;
    one_met = true;
    apply_met(cluster, job, condition);
  }
  if (hopeless && (!any || (!one_met && open.empty()))) {
    const std::string note = why_never(cluster, *hopeless);
    if (job.array) {
      drop_tasks(cluster, job, job.array->unborn, note);
    } else {
      end_job(cluster, job, JobState::Cancelled, cluster.now, note);
    }
    open.clear();
  }
  if (any && one_met) open.clear();
  if (open.size() != job.unmet.size()) {
    unwatch_dependency(cluster, job);
    job.unmet = std::move(open);
    if (!has_ended(job.state)) watch_dependency(cluster, job);
    cluster.jobs.mark_unsaved(job);
  }
  // An array's tasks wait for their counterparts one by one.
  return !has_ended(job.state) && std::ranges::all_of(job.unmet, [](const Condition& condition) {
    return condition.kind == DependencyKind::AfterCorr;
  });
}

std::string explain_dependency(const Job& job) {
  constexpr std::size_t kNamed = 3;
  std::vector<std::string> parts;
  for (const Condition& condition : job.unmet) {
    if (parts.size() == kNamed) {
      parts.push_back(compose("for {} more", job.unmet.size() - kNamed));
      break;
    }
    parts.push_back(
        condition.kind == DependencyKind::Singleton
            ? compose("for earlier jobs named '{}' to end", printable(job.spec->name))
            : compose("for job {} to {}", target_label(condition), awaited_event(condition.kind)));
  }
  return join(parts, job.spec->dependency.any ? " or " : " and ");
}

}  // namespace rota::core
