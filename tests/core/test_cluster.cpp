#include "core/test_cluster.h"

#include <algorithm>

#include "core/job_views.h"
#include "core/nodes.h"
#include "core/tick.h"
#include "core/update.h"
#include "model/job_filter.h"

namespace rota::core {
namespace {

NodeId id_of(std::size_t node) { return NodeId{static_cast<std::uint32_t>(node - 1)}; }

}  // namespace

JobSpec spec_of(Shape shape, Duration limit) {
  return {.name = "job", .shape = std::move(shape), .limit = limit};
}

JobSpec dependent(const std::string& dependency, JobSpec spec) {
  spec.dependency = parse_dependency(dependency).value();
  return spec;
}

JobSpec array_of(const std::string& indices, std::uint32_t max_running) {
  JobSpec spec = spec_of({}, 1min);
  spec.array = ArraySpec{IndexSet::parse(indices).value(), max_running};
  return spec;
}

policy::Caller user(std::uint32_t uid, bool admin) {
  return {{.uid = UserId{uid}, .name = compose("user{}", uid)}, admin};
}

TestCluster::TestCluster(std::vector<Resources> nodes, Settings settings)
    : core(std::make_unique<Cluster>(std::move(settings))), resources_(std::move(nodes)) {
  core->settings.site.reserved_memory = 0;
  recover(*core, {}, now);
  for (std::size_t node = 1; node <= resources_.size(); ++node) connect(node);
}

Result<Receipt> TestCluster::try_submit(Submission submission) {
  for (const Condition& condition : submission.spec.dependency.conditions) recall({condition.job});
  Result<Receipt> receipt = on_submit(*core, std::move(submission), now);
  commit();
  return receipt;
}

std::string TestCluster::control(Action action, const std::string& ref,
                                 const policy::Caller& caller, const std::string& key) {
  const Control request{key, action, {.refs = {parse_job_ref(ref).value()}}, 10};
  recall(request.filter.refs.front());
  const ControlResult result = on_control(*core, caller, request, now).value().at(0);
  commit();
  return result.error ? result.error->message : "";
}

Result<Reserved> TestCluster::reserve(const ReservationOrder& order, const policy::Caller& caller) {
  Result<Reserved> reserved = on_reserve(*core, caller, order, now);
  commit();
  return reserved;
}

Result<Receipt> TestCluster::update(JobId id, const std::function<void(JobSpec&)>& edit,
                                    const policy::Caller& caller, bool force) {
  JobSpec spec = *job(id).spec;
  edit(spec);
  Result<Receipt> receipt = on_update(*core, caller, {id}, spec, now, force);
  commit();
  return receipt;
}

void TestCluster::end(JobId id, std::int32_t exit_code) {
  const Job running = job(id);
  for (const NodeShare& share : running.nodes) {
    const bool first = share.node == running.nodes.front().node;
    report(number(share.node) + 1, running.run(), first ? EndCause::Exited : EndCause::Stopped,
           first ? std::optional{ExitStatus{exit_code}} : std::nullopt);
  }
}

void TestCluster::report(std::size_t node, RunKey run, EndCause cause,
                         std::optional<ExitStatus> exit, bool checkpointed) {
  on_node_report(*core, id_of(node),
                 {run, {.cause = cause, .exit = exit, .at = now, .checkpointed = checkpointed}},
                 now);
  commit();
}

void TestCluster::connect(std::size_t node, std::vector<RunKey> running,
                          std::vector<RunReport> ended, const std::string& incarnation) {
  on_node_connected(*core,
                    {compose("n{}", node), resources_.at(node - 1), incarnation, "",
                     std::move(running), std::move(ended)},
                    now);
  commit();
}

void TestCluster::disconnect(std::size_t node) const {
  on_node_disconnected(*core, id_of(node), now);
}

void TestCluster::pass(Duration time) {
  const Time goal = now + time;
  while (now < goal) {
    now = std::clamp(next_deadline(*core), now, goal);
    commit();
  }
}

void TestCluster::restart(Duration outage) {
  now += outage;
  Records stored{.last_job = core->jobs.last_id()};
  for (const auto& [id, record] : jobs) {
    if (!has_ended(record.state)) stored.jobs.push_back(record);
  }
  for (const auto& [id, booking] : bookings) stored.bookings.push_back({id, booking});
  for (const auto& [id, record] : nodes_) stored.nodes.push_back(record);
  for (const auto& [id, record] : reservations) stored.reservations.push_back({id, record});
  for (const auto& [id, record] : balances_) stored.balances.push_back({id, record});
  core = std::make_unique<Cluster>(core->settings);
  recover(*core, std::move(stored), now);
}

void TestCluster::commit() {
  while (next_deadline(*core) <= now) on_tick(*core, now);
  Records changes = core->take_changes();
  for (Job& record : changes.jobs) jobs[record.id] = std::move(record);
  for (const Node& record : changes.nodes) nodes_[record.id] = record;
  for (const BookingRecord& record : changes.bookings) {
    bookings.erase(record.job);
    if (record.booking) bookings[record.job] = *record.booking;
  }
  apply_kept(reservations, changes.reservations);
  apply_kept(balances_, changes.balances);
  std::ranges::move(changes.runs, std::back_inserter(runs));
  for (const JobId id : core->jobs.ids()) core->jobs.forget(id);
  std::ranges::move(core->take_effects(), std::back_inserter(effects));
}

void TestCluster::recall(const JobRef& ref) {
  for (const auto& [id, record] : jobs) {
    if (!covers(ref, record) || (id != ref.id && !ref.tasks)) continue;
    core->jobs.recall(record);
    core->jobs.recall(job(record.payload_id()));
  }
}

const Job& TestCluster::task(JobId array, std::uint32_t index) const {
  const auto found = std::ranges::find_if(jobs, [=](const auto& entry) {
    const std::optional<ArrayTask>& task = entry.second.task;
    return task && task->array == array && task->index == index;
  });
  return job(found == jobs.end() ? JobId{} : found->first);
}

JobView TestCluster::view(const std::string& ref) {
  const JobRef parsed = parse_job_ref(ref).value();
  recall(parsed);
  return view_of(*core, parsed).value();
}

std::vector<JobId> TestCluster::in_state(JobState state) const {
  std::vector<JobId> ids;
  for (const auto& [id, record] : jobs) {
    if (record.state == state && !record.array) ids.push_back(id);
  }
  return ids;
}

}  // namespace rota::core
