#include "compat/pbs_status/job_listing.h"

#include <algorithm>

#include "cli/live_steps.h"
#include "client/pbs_ids.h"
#include "compat/job_facts.h"
#include "compat/pbs_status/job_words.h"
#include "model/text.h"

namespace rota::compat::pbs_status {
namespace {

// PBS Pro's default.
constexpr std::chrono::days kHistoryListed{14};
constexpr std::int64_t kWholeJob = -1;

// An array, and those of its tasks that have records.
struct Family {
  std::optional<JobView> array;
  std::map<std::uint32_t, JobView> tasks;
};
using Families = std::map<JobId, Family>;

Result<Families> gather_families(client::Connection& cluster, JobQuery query) {
  query.fold_arrays = query.without_tasks = false;
  Families families;
  const auto keep = [&families](JobView& view) {
    if (const std::optional<ArrayTask> task = view.job.task) {
      families[task->array].tasks[task->index] = std::move(view);
    } else if (view.job.array) {
      Family& family = families[view.job.id];
      family.array = std::move(view);
    }
  };
  if (const Result<void> scanned = cluster.scan(query, keep); !scanned) return pass_on(scanned);
  return families;
}

// What the tasks that have no view have in common. They can be millions, so one view serves all.
JobView blank_task(const JobView& array) {
  const Job& job = array.job;
  return {.job = {.id = job.id,
                  .owner = job.owner,
                  .spec = job.spec,
                  .hold = job.hold,
                  .submitted = job.submitted,
                  .unmet = job.unmet},
          .reason = array.reason,
          .explanation = array.explanation,
          .node_count = array.node_count,
          .cpu_count = array.cpu_count,
          .redacted = array.redacted};
}

JobState state_in_array(const JobView& array, const ArrayProgress& progress, std::uint32_t index) {
  if (array.waiting_tasks.contains(index)) return JobState::Pending;
  if (progress.dropped.contains(index)) return JobState::Cancelled;
  return progress.failed.contains(index) ? JobState::Failed : JobState::Completed;
}

// PBS Pro lists a task for as long as its array. Torque forgets each by itself.
void list_tasks(const JobView& array, const Family& family, const IndexSet& indices,
                bool with_forgotten, const JobVisitor& visit) {
  const JobView& source = family.array ? *family.array : array;
  if (!source.job.array) return;
  const ArrayProgress& progress = *source.job.array;
  const Time kept_since = wall_clock() - kEndedJobsShown;
  JobView blank = blank_task(source);
  indices.for_each([&](std::uint32_t index) {
    if (const auto found = family.tasks.find(index); found != family.tasks.end()) {
      const Job& task = found->second.job;
      if (with_forgotten || !has_ended(task.state) || task.end >= kept_since) visit(found->second);
      return;
    }
    blank.job.task = {source.job.id, index};
    blank.job.state = state_in_array(source, progress, index);
    const bool ended_with_array = blank.job.state == JobState::Cancelled && source.job.end;
    blank.job.end = ended_with_array ? source.job.end : std::nullopt;
    if (with_forgotten || !has_ended(blank.job.state) || ended_with_array) visit(blank);
  });
}

void list_array(const PbsServer& server, const ListingScope& scope, const JobView& array,
                const Family& family, const JobVisitor& visit) {
  if (server.is_pro()) visit(array);
  if (const std::optional<ArraySpec>& spec = array.job.spec->array)
    list_tasks(array, family, spec->indices, server.is_pro() || scope.history, visit);
}

Usage usage_so_far(const cli::LiveSteps& live) {
  Usage total;
  const auto add_time = [&total](const Usage& part) {
    total.user_cpu += part.user_cpu;
    total.system_cpu += part.system_cpu;
  };
  for (const StepRecord& step : live.steps) add_time(step.usage);
  for (const cli::NodeSurvey& node : live.nodes) {
    std::uint64_t memory = 0;
    for (const launch::TaskSample& task : node.answer.tasks) {
      add_time(task.usage);
      memory += task.usage.peak_memory_kib;
    }
    total.peak_memory_kib = std::max(total.peak_memory_kib, memory);
  }
  return total;
}

bool host_matches(std::string_view pattern, std::string_view host) {
  if (pattern.starts_with('*')) return host.ends_with(pattern.substr(1));
  return pattern.substr(0, pattern.find('.')) == host.substr(0, host.find('.'));
}

}  // namespace

Result<void> list_jobs(PbsServer& server, const JobFilter& filter, const ListingScope& scope,
                       const JobVisitor& visit) {
  const Duration kept = scope.history ? Duration{kHistoryListed} : Duration{kEndedJobsShown};
  const JobQuery query{.filter = filter,
                       .ended = scope.history || !server.is_pro(),
                       .ended_since = wall_clock() - kept,
                       .without_tasks = true,
                       .explain = scope.explain};
  // Tasks have later ids than their array. Asking for them first spares holding all other jobs.
  Result<Families> families = scope.tasks ? gather_families(server.connection, query) : Families{};
  if (!families) return pass_on(families);
  return server.connection.scan(query, [&](const JobView& view) {
    if (!view.job.array || !scope.tasks) return visit(view);
    list_array(server, scope, view, (*families)[view.job.id], visit);
  });
}

Result<void> NamedJobs::fetch(const std::vector<JobRef>& refs) {
  if (refs.empty()) return {};
  JobQuery query{.ended = true, .without_tasks = true, .explain = scope_.explain};
  for (const JobRef& ref : refs) {
    query.filter.refs.push_back({ref.id});
    if (ref.tasks && ref.tasks->size() == 1) query.filter.refs.push_back(ref);
  }
  Result<void> scanned = server_.connection.scan(query, [this](const JobView& view) {
    const Job& job = view.job;
    if (job.task) views_[{job.task->array, job.task->index}] = view;
    if (!job.task || job.task->array != job.id) views_[{job.id, kWholeJob}] = view;
  });
  // An array's view leaves out the waiting tasks that have come with views of their own.
  for (const auto& entry : views_) {
    const Job& job = entry.second.job;
    if (!job.task || job.state != JobState::Pending) continue;
    const auto array = views_.find({job.task->array, kWholeJob});
    if (array != views_.end()) array->second.waiting_tasks.insert(job.task->index);
  }
  return scanned;
}

void NamedJobs::measure(const JobRef& ref) {
  if (ref.tasks && ref.tasks->size() != 1) return;
  const auto found = views_.find({ref.id, ref.tasks ? ref.tasks->front() : kWholeJob});
  if (found == views_.end() || found->second.redacted) return;
  Job& job = found->second.job;
  if (job.state != JobState::Running || job.array) return;
  const Result<cli::LiveSteps> live = cli::live_steps(server_.connection, found->second, true);
  if (live) job.usage = usage_so_far(*live);
}

const JobView* NamedJobs::find(JobId id, std::int64_t index) const {
  const auto found = views_.find({id, index});
  return found == views_.end() ? nullptr : &found->second;
}

Result<void> NamedJobs::list(const JobRef& ref, const JobVisitor& visit) {
  const JobView* whole = find(ref.id, kWholeJob);
  const bool one_task = ref.tasks && ref.tasks->size() == 1;
  const JobView* view = one_task ? find(ref.id, ref.tasks->front()) : whole;
  if (whole == nullptr || view == nullptr) return client::no_such_job(ref);
  if (!scope_.history &&
      has_left_queue((server_.is_pro() ? whole : view)->job, server_.cluster, wall_clock())) {
    if (!server_.is_pro()) return client::no_such_job(ref);
    return fail(ErrorKind::WrongState,
                "Job has finished, use -x or -H to obtain historical job information");
  }
  if (one_task || (!ref.tasks && !(view->job.array && scope_.tasks))) {
    visit(*view);
    return {};
  }
  const std::optional<ArraySpec>& array = view->job.spec->array;
  if (!view->job.array || !array) return client::no_such_job(ref);
  Result<Families> families =
      gather_families(server_.connection,
                      {.filter = {.refs = {{ref.id}}}, .ended = true, .explain = scope_.explain});
  if (!families) return pass_on(families);
  if (!ref.tasks) {
    list_array(server_, scope_, *view, (*families)[ref.id], visit);
    return {};
  }
  const IndexSet indices = IndexSet{array->indices}.extract(*ref.tasks);
  if (indices.empty()) return client::no_such_job(ref);
  list_tasks(*view, (*families)[ref.id], indices, true, visit);
  return {};
}

Result<void> Owners::add(std::string_view list) {
  for (const std::string_view entry : split(list, ',')) {
    const std::size_t at = entry.find('@');
    const std::string_view name = entry.substr(0, at);
    if (name.empty()) return fail("{} lacks a user; write ann,bob or ann@HOST", in_quotes(list));
    entries_.emplace_back(name, at == std::string_view::npos ? "*" : entry.substr(at + 1));
  }
  return {};
}

std::vector<std::string> Owners::names() const {
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& entry : entries_) names.push_back(entry.first);
  return names;
}

bool Owners::allow(const Job& job) const {
  const auto owns = [&job](const auto& entry) {
    return (entry.first == job.owner.name ||
            parse_unsigned(entry.first) == number(job.owner.uid)) &&
           host_matches(entry.second, job.spec->submit_host);
  };
  return entries_.empty() || std::ranges::any_of(entries_, owns);
}

tl::expected<std::string, int> read_destination(std::string_view program, std::string_view text,
                                                const ClusterView& cluster) {
  const std::size_t at = text.find('@');
  if (at != std::string_view::npos && !client::is_pbs_server(text.substr(at + 1), cluster.name)) {
    return tl::unexpected{report_pbs(program, compose("cannot connect to server {}; this one is {}",
                                                      text.substr(at + 1), cluster.name))};
  }
  std::string queue{text.substr(0, at)};
  std::vector<std::string> names;
  names.reserve(cluster.queues.size());
  for (const QueueOutline& each : cluster.queues) names.push_back(each.name);
  if (at == 0 || std::ranges::count(names, queue) > 0) return queue;
  const int unknown_queue = cluster.pbs == Dialect::PbsPro ? 15018 : 15020;
  return tl::unexpected{
      report_pbs(program, compose("Unknown queue {}{}", in_quotes(queue), suggestion(queue, names)),
                 unknown_queue % 256)};
}

}  // namespace rota::compat::pbs_status
