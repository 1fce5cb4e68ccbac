// The calls of a Connection: each makes its requests, and gives their answers as one value.
#include <algorithm>
#include <map>

#include "client/connection.h"
#include "model/natural_order.h"

namespace rota::client {
namespace {

bool is_named_by(const JobView& view, const JobRef& ref) {
  if (!ref.tasks) return view.job.id == ref.id;
  return view.job.task && view.job.task->array == ref.id;
}

// The tasks that earlier parts of a listing have shown under their array's id. One that has started
// since then comes again under its own.
class ListedTasks {
 public:
  void add(const JobView& view) {
    const Job& job = view.job;
    if (!view.waiting_tasks.empty()) waiting_[job.id] = view.waiting_tasks;
    if (job.task && job.task->array == job.id) unborn_[job.id].insert(job.task->index);
  }
  bool has(const Job& job) const {
    return job.task && (holds(waiting_, *job.task) || holds(unborn_, *job.task));
  }

 private:
  using ByArray = std::map<JobId, IndexSet>;
  static bool holds(const ByArray& tasks, const ArrayTask& task) {
    const auto found = tasks.find(task.array);
    return found != tasks.end() && found->second.contains(task.index);
  }

  ByArray waiting_;
  ByArray unborn_;
};

}  // namespace

Result<wire::Accepted> Connection::submit(wire::SubmitRequest request) {
  if (request.key.empty()) request.key = random_key();
  Result<wire::Accepted> accepted = call<wire::Accepted>(std::move(request));
  if (!accepted && accepted.error().kind == ErrorKind::Unavailable && call_.attempts > 0) {
    accepted.error().message +=
        ". The job may exist: look at `rota queue` and `rota history` before you submit it again";
  }
  return accepted;
}

Result<std::vector<ControlResult>> Connection::control(Control request) {
  if (request.key.empty()) request.key = random_key();
  Result<wire::ControlReport> report = call<wire::ControlReport>(std::move(request));
  if (!report) return pass_on(report);
  return std::move(report->results);
}

Result<Quote> Connection::quote(const JobSpec& spec) {
  return call<Quote>(wire::QuoteRequest{spec});
}

Result<wire::Accepted> Connection::update(const JobRef& job, const JobSpec& spec, bool force) {
  return call<wire::Accepted>(wire::UpdateRequest{job, spec, force});
}

Result<void> Connection::finish(RunKey run, ExitStatus exit) {
  if (auto done = call<wire::Done>(wire::FinishRequest{run, exit}); !done) return pass_on(done);
  return {};
}

Result<std::vector<NodeView>> Connection::nodes() {
  std::vector<NodeView> nodes;
  for (std::optional<std::uint32_t> part = 0; part;) {
    Result<wire::NodeList> list = call<wire::NodeList>(wire::NodesRequest{part});
    if (!list) return pass_on(list);
    std::ranges::move(list->nodes, std::back_inserter(nodes));
    part = list->next;
  }
  std::ranges::sort(nodes, naturally_before, &NodeView::name);
  return nodes;
}

Result<JobView> Connection::await(const wire::AwaitRequest& request) {
  return call<JobView>(request);
}

Result<std::vector<wire::NodeResult>> Connection::change_nodes(const wire::NodeRequest& request) {
  Result<wire::NodeReport> report = call<wire::NodeReport>(request);
  if (!report) return pass_on(report);
  return std::move(report->results);
}

Result<void> Connection::reload() {
  if (auto done = call<wire::Done>(wire::ReloadRequest{}); !done) return pass_on(done);
  return {};
}

Result<std::vector<AuditEntry>> Connection::admin_log(const wire::AuditRequest& request) {
  Result<wire::AuditList> list = call<wire::AuditList>(request);
  if (!list) return pass_on(list);
  return std::move(list->entries);
}

Result<void> Connection::note_in_admin_log(std::string action) {
  if (auto done = call<wire::Done>(wire::AuditNote{std::move(action)}); !done) return pass_on(done);
  return {};
}

Result<std::vector<wire::OperationSummary>> Connection::operations() {
  Result<wire::OperationList> list = call<wire::OperationList>(wire::OperationRequest{});
  if (!list) return pass_on(list);
  return std::move(list->operations);
}

Result<std::vector<wire::OperationResult>> Connection::operate(wire::OperationRequest request) {
  if (request.key.empty()) request.key = random_key();
  Result<wire::OperationReport> report = call<wire::OperationReport>(std::move(request));
  if (!report) return pass_on(report);
  return std::move(report->results);
}

Result<wire::JobPage> Connection::list_part(const JobQuery& query, const std::string& part) {
  begin(wire::ListRequest{query, part});
  std::vector<JobView> views;
  for (std::uint32_t attempt = 0;; attempt = call_.attempts) {
    Result<wire::Response> response = next_response();
    if (!response) return pass_on(response);
    auto* page = std::get_if<wire::JobPage>(&*response);
    if (page == nullptr) return unexpected_answer();
    if (attempt != call_.attempts) views.clear();
    std::ranges::move(page->jobs, std::back_inserter(views));
    if (!page->more) return wire::JobPage{.jobs = std::move(views), .next = std::move(page->next)};
  }
}

Result<void> Connection::scan(const JobQuery& query, const std::function<void(JobView&)>& visit) {
  ListedTasks listed;
  std::string part;
  do {
    Result<wire::JobPage> page = list_part(query, part);
    if (!page) return pass_on(page);
    std::erase_if(page->jobs, [&listed](const JobView& view) { return listed.has(view.job); });
    part = std::move(page->next);
    for (JobView& view : page->jobs) {
      if (!part.empty()) listed.add(view);
      visit(view);
    }
  } while (!part.empty());
  return {};
}

Result<std::vector<JobView>> Connection::list(const JobQuery& query) {
  std::vector<JobView> views;
  const Result<void> scanned =
      scan(query, [&views](JobView& view) { views.push_back(std::move(view)); });
  if (!scanned) return pass_on(scanned);
  return views;
}

Result<JobView> Connection::find(const JobRef& job, bool explain) {
  if (job.tasks && job.tasks->size() != 1) {
    return fail("{} names several tasks; name one, such as {}_{}, or the whole array",
                format_job_ref(job), number(job.id), job.tasks->front());
  }
  Result<std::vector<JobView>> views = list(
      {.filter = {.refs = {job}}, .ended = true, .without_tasks = !job.tasks, .explain = explain});
  if (!views) return pass_on(views);
  for (JobView& view : *views) {
    if (is_named_by(view, job)) return std::move(view);
  }
  return no_such_job(job);
}

Failure no_such_job(const JobRef& job) {
  return fail(ErrorKind::NotFound, "there is no job {}; `rota queue` and `rota history` list jobs",
              format_job_ref(job));
}

}  // namespace rota::client
