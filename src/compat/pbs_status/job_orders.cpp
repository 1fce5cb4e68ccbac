#include "compat/pbs_status/job_orders.h"

#include "compat/pbs/job_ids.h"
#include "compat/pbs_status/job_words.h"

namespace rota::compat::pbs_status {

client::Option tasks_option(std::optional<IndexSet>& tasks) {
  return {"", 't', "TASKS", "only these tasks of the arrays, such as 1-4,9",
          client::set_parsed(tasks, IndexSet::parse)};
}

JobOrders::JobOrders(std::string_view program, PbsServer& server,
                     const std::vector<std::string>& ids, const std::optional<IndexSet>& tasks)
    : program_(program), server_(server) {
  for (const std::string& id : ids) {
    Result<JobRef> ref = parse_pbs_id(id, server.cluster.name);
    if (!ref) {
      status_ = report_pbs_job_failure(program, id, ref.error(), server.cluster);
    } else if (tasks && ref->tasks) {
      status_ = report_pbs(
          program, compose("{} names tasks, and so does -t; write {}[]", id, number(ref->id)),
          kPbsBadUsage);
    } else {
      if (tasks) ref->tasks = tasks;
      targets_.push_back({id, std::move(*ref)});
    }
  }
}

Result<JobView> JobOrders::look_up(const JobRef& ref) {
  return server_.connection.find(ref.tasks && ref.tasks->size() > 1 ? JobRef{ref.id} : ref);
}

void JobOrders::keep_if(const std::function<Result<bool>(const JobView&)>& test) {
  std::vector<Target> kept;
  for (Target& target : std::exchange(targets_, {})) {
    const Result<bool> wanted = look_up(target.ref).and_then(test);
    if (!wanted) report(target, wanted.error());
    if (!wanted && wanted.error().kind == ErrorKind::Unavailable) return;
    if (wanted && *wanted) kept.push_back(std::move(target));
  }
  targets_ = std::move(kept);
}

int JobOrders::send(Control control, bool or_ended) {
  // With no refs, the order would be for every job.
  if (targets_.empty()) return status_;
  control.filter.refs.reserve(targets_.size());
  for (const Target& target : targets_) control.filter.refs.push_back(target.ref);
  const Result<std::vector<ControlResult>> results = server_.connection.control(std::move(control));
  if (!results) return report_pbs_failure(program_, results.error(), server_.cluster.pbs);
  for (std::size_t index = 0; index < std::min(results->size(), targets_.size()); ++index) {
    const std::optional<Error>& error = (*results)[index].error;
    if (error && (!or_ended || error->kind != ErrorKind::WrongState))
      report(targets_[index], *error);
  }
  return status_;
}

// Scripts tell a job that is gone from one that is in the wrong state.
void JobOrders::report(const Target& target, const Error& error) {
  const auto is_gone = [&] {
    const Result<JobView> view = look_up(target.ref);
    return view && has_left_queue(view->job, server_.cluster, wall_clock());
  };
  if (error.kind != ErrorKind::WrongState || !is_gone()) {
    status_ = report_pbs_job_failure(program_, target.typed, error, server_.cluster);
  } else if (server_.is_pro()) {
    const std::string id = pbs_id(target.ref, server_.cluster.name);
    status_ = report_pbs(program_, "Job has finished " + id, kFinishedJob);
  } else {
    status_ = report_pbs_job_failure(program_, target.typed,
                                     client::no_such_job(target.ref).value(), server_.cluster);
  }
}

}  // namespace rota::compat::pbs_status
