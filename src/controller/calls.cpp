#include "controller/calls.h"

#include <algorithm>

#include "controller/dispatch.h"
#include "controller/identity.h"
#include "controller/replies.h"
#include "core/control.h"
#include "core/job_views.h"
#include "core/messages.h"
#include "core/node_views.h"
#include "core/runs.h"
#include "core/update.h"
#include "model/text.h"
#include "policy/validation.h"

namespace rota::controller {
namespace {

constexpr std::size_t kNodesPerPart = 500;

bool has_reached(const core::Cluster& cluster, const wire::AwaitRequest& request) {
  const std::optional<JobState> state = core::state_of(cluster, request.job);
  if (!state) return false;
  return request.until == wire::Milestone::Started ? state != JobState::Pending : has_ended(*state);
}

Result<void> check_ref(const JobRef& ref) {
  if (!ref.tasks || (ref.tasks->well_formed() && !ref.tasks->empty())) return {};
  return fail("the tasks named for job {} are not a valid set", number(ref.id));
}

Result<void> check_refs(const std::vector<JobRef>& refs) {
  for (const JobRef& ref : refs) {
    if (Result<void> valid = check_ref(ref); !valid) return valid;
  }
  return {};
}

wire::Response accepted(const core::Cluster& cluster, core::Receipt receipt) {
  return wire::Accepted{core::view_of(cluster, cluster.jobs.at(receipt.job), true),
                        std::move(receipt.alternatives), std::move(receipt.remarks)};
}

template <typename... Kinds>
bool is_one_of(const wire::Request& request) {
  return (std::holds_alternative<Kinds>(request) || ...);
}

}  // namespace

void Calls::on_call(const std::shared_ptr<Session>& session, const wire::Call& call) {
  const ReturnAddress address{session, call.id};
  Result<wire::Request> request = wire::decode_request(call.request);
  if (!request) return reply_now(address, request.error());
  if (const std::optional<Error>& fault = state_.journal.fault()) {
    // Those who wait can go on waiting: they ask again when the controller starts afresh.
    if (!is_one_of<wire::AwaitRequest>(*request)) reply_now(address, *fault);
    return;
  }
  // An order for devices is checked by itself, since a host speaks for its own.
  const auto* operation = std::get_if<wire::OperationRequest>(&*request);
  const bool only_looks =
      (operation != nullptr && operation->devices) ||
      is_one_of<wire::ListRequest, wire::NodesRequest, wire::PlanRequest, wire::NewsRequest>(
          *request);
  Result<policy::Caller> caller = identify(state_, *session, call, only_looks);
  if (!caller) return reply_now(address, caller.error());

  const Origin origin{address, std::move(*caller)};
  Recall recall{state_.cluster, state_.reader};
  const Answer answer =
      std::visit([&](auto& held) { return handle(origin, held, recall); }, *request);
  dispatch_effects(state_);
  if (!answer) return reply_when_stored(state_.journal, address, answer.error());
  if (*answer) reply_when_stored(state_.journal, address, **answer);
}

JobView Calls::view_for(const Origin& origin, JobView view) const {
  core::redact_for(state_.cluster, origin.caller, view);
  return view;
}

Answer Calls::handle(const Origin& origin, wire::SubmitRequest& request, Recall& recall) {
  const User& owner = origin.caller.user;
  Result<core::Receipt> receipt =
      policy::validate(request.payload)
          .and_then([&] { return recall.submission(owner.uid, request.key); })
          .and_then([&] { return recall.dependency(request.spec.dependency); })
          .and_then([&] {
            return core::on_submit(state_.cluster,
                                   {origin.caller, std::move(request.key), std::move(request.spec),
                                    request.hold, request.advise},
                                   state_.now());
          });
  if (!receipt) return pass_on(receipt);
  has_answers_ = true;
  if (const std::size_t unread = core::unread_messages(state_.cluster, origin.caller); unread > 0) {
    receipt->remarks.push_back(
        compose("you have {}; `rota message` shows them",
                counted(static_cast<std::int64_t>(unread), "unread message")));
  }
  if (receipt->is_new) state_.journal.add_payload(receipt->job, std::move(request.payload));
  return accepted(state_.cluster, std::move(*receipt));
}

Answer Calls::handle(const Origin& origin, wire::QuoteRequest& request, Recall& recall) {
  return recall.dependency(request.spec.dependency).and_then([&] {
    return core::on_quote(state_.cluster, origin.caller.user, std::move(request.spec), state_.now(),
                          origin.caller.groups);
  });
}

Answer Calls::handle(const Origin& origin, wire::ListRequest& request, Recall& /*recall*/) {
  if (const Result<void> valid = check_refs(request.query.filter.refs); !valid)
    return pass_on(valid);
  for (const JobRef& ref : request.query.filter.refs) {
    if (!ref.tasks || ref.tasks->size() <= core::kMaxNamedTasks) continue;
    return fail("at most {} tasks can be named at once; name the whole array, {}",
                core::kMaxNamedTasks, number(ref.id));
  }
  return listings_.add(origin, std::move(request)).map([] { return std::nullopt; });
}

Answer Calls::handle(const Origin& origin, wire::AwaitRequest& request, Recall& recall) {
  Result<JobView> view =
      check_ref(request.job).and_then([&] { return recall.job(request.job); }).and_then([&] {
        return core::view_of(state_.cluster, request.job);
      });
  if (!view) return pass_on(view);
  if (has_reached(state_.cluster, request)) return view_for(origin, std::move(*view));
  const Session* session = origin.address.session.lock().get();
  const auto [entry, is_new] = waiters_by_call_.try_emplace({session, origin.address.call});
  if (!is_new) return fail("another call of this host has the same number");
  entry->second = waiters_.emplace(request.job.id, Waiter{origin, request, session});
  return std::nullopt;
}

Answer Calls::handle(const Origin& origin, Control& request, Recall& recall) {
  if (const Result<void> valid = check_refs(request.filter.refs); !valid) return pass_on(valid);
  for (const JobRef& ref : request.filter.refs) {
    if (const Result<void> found = recall.job(ref); !found) return pass_on(found);
  }
  return core::on_control(state_.cluster, origin.caller, request, state_.now())
      .map([](std::vector<ControlResult> results) {
        return wire::ControlReport{std::move(results)};
      });
}

Answer Calls::handle(const Origin& origin, wire::UpdateRequest& request, Recall& recall) {
  return check_ref(request.job)
      .and_then([&] { return recall.job(request.job); })
      .and_then([&] { return recall.dependency(request.spec.dependency); })
      .and_then([&] {
        return core::on_update(state_.cluster, origin.caller, request.job, std::move(request.spec),
                               state_.now(), request.force);
      })
      .map([&](core::Receipt receipt) { return accepted(state_.cluster, std::move(receipt)); });
}

Answer Calls::handle(const Origin& origin, wire::FinishRequest& request, Recall& /*recall*/) {
  return core::on_client_finished(state_.cluster, origin.caller, request.run, request.exit,
                                  state_.now())
      .map([] { return wire::Done{}; });
}

Answer Calls::handle(const Origin& /*origin*/, wire::NodesRequest& request, Recall& /*recall*/) {
  state_.cluster.advance(state_.now());
  const core::Cluster& cluster = state_.cluster;
  const std::size_t end = request.part ? *request.part + kNodesPerPart : SIZE_MAX;
  wire::NodeList list{request.part ? core::list_nodes(cluster, *request.part, end)
                                   : core::list_nodes(cluster)};
  if (end < cluster.nodes.size()) list.next = static_cast<std::uint32_t>(end);
  for (NodeView& node : list.nodes) {
    const auto refusal = state_.refusals.find(node.name);
    if (refusal != state_.refusals.end()) node.reason += "; it was refused: " + refusal->second;
  }
  return list;
}

Answer Calls::handle(const Origin& origin, wire::OperationRequest& request, Recall& /*recall*/) {
  if (const Result<void> valid = check_ref(request.job.value_or(JobRef{})); !valid)
    return pass_on(valid);
  return operations_.start(origin, request);
}

Answer Calls::handle(const Origin& origin, wire::FleetHostsRequest& /*request*/,
                     Recall& /*recall*/) {
  return fleet_.list_hosts(origin);
}

Answer Calls::handle(const Origin& origin, wire::FleetTurn& request, Recall& /*recall*/) {
  return fleet_.take_turn(origin, std::move(request));
}

void Calls::on_hangup(const std::shared_ptr<Session>& session, std::uint64_t call) {
  listings_.on_hangup(session, call);
  reads_.on_hangup(session, call);
  const auto found = waiters_by_call_.find({session.get(), call});
  if (found == waiters_by_call_.end()) return;
  const Waiter waiter = found->second->second;
  drop_waiter(found->second);
  if (!waiter.request.cancel_on_hangup) return;
  core::on_client_gone(state_.cluster, waiter.origin.caller, waiter.request.job.id, state_.now());
  dispatch_effects(state_);
}

void Calls::on_session_closed(const std::shared_ptr<Session>& session) {
  auto entry = waiters_by_call_.lower_bound({session.get(), 0});
  while (entry != waiters_by_call_.end() && entry->first.first == session.get()) {
    drop_waiter(entry++->second);
  }
}

Calls::Waiters::iterator Calls::drop_waiter(Waiters::iterator waiter) {
  waiters_by_call_.erase({waiter->second.session, waiter->second.origin.address.call});
  return waiters_.erase(waiter);
}

void Calls::before_commit(const Records& changes) {
  for (const Job& job : changes.jobs) {
    wake_waiters(job.id);
    if (job.task) wake_waiters(job.task->array);
  }
}

void Calls::wake_waiters(JobId job) {
  for (auto [waiter, end] = waiters_.equal_range(job); waiter != end;) {
    const wire::AwaitRequest& request = waiter->second.request;
    if (!has_reached(state_.cluster, request)) {
      ++waiter;
      continue;
    }
    const Origin& origin = waiter->second.origin;
    state_.journal.send(
        origin.address.session,
        reply_frame(origin.address, view_for(origin, *core::view_of(state_.cluster, request.job))));
    waiter = drop_waiter(waiter);
  }
}

}  // namespace rota::controller
