#include "controller/calls.h"

#include <algorithm>

#include "controller/dispatch.h"
#include "controller/replies.h"
#include "core/control.h"
#include "core/job_views.h"
#include "core/listing.h"
#include "core/runs.h"
#include "core/update.h"
#include "policy/validation.h"

namespace rota::controller {
namespace {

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

Error store_is_stuck(const Error& fault) {
  return {compose("the controller cannot store anything ({}); running jobs go on, and it takes "
                  "requests again by itself once that is mended",
                  fault.message),
          ErrorKind::System};
}

bool is_from(const ReturnAddress& address, const std::shared_ptr<Session>& session) {
  return address.session.lock() == session;
}

}  // namespace

void Calls::on_call(const std::shared_ptr<Session>& session, const wire::Call& call) {
  const ReturnAddress address{session, call.id};
  if (const std::optional<Error>& fault = state_.journal.fault()) {
    return reply_now(address, store_is_stuck(*fault));
  }
  Result<policy::Caller> caller = identify(*session, call.caller);
  if (!caller) return reply_now(address, caller.error());
  Result<wire::Request> request = wire::decode_request(call.request);
  if (!request) return reply_now(address, request.error());

  const Origin origin{address, std::move(*caller)};
  Recall recall{state_.cluster, state_.reader};
  const Answer answer =
      std::visit([&](auto& held) { return handle(origin, held, recall); }, *request);
  dispatch_effects(state_);
  if (!answer) return reply_when_stored(state_.journal, address, answer.error());
  if (*answer) reply_when_stored(state_.journal, address, **answer);
}

Result<policy::Caller> Calls::identify(const Session& session, const User& user) const {
  const wire::Identity& host = session.identity;
  if (state_.only_user) {
    if (user.uid == *state_.only_user) return policy::Caller{user, true};
    return fail(ErrorKind::Denied, "this is another user's personal cluster; use `rota up`");
  }
  const bool is_root = user.uid == UserId{0};
  const auto runs_here = [&](JobId job) {
    return state_.cluster.jobs.at(job).owner.uid == user.uid;
  };
  if (host.admin || (host.login && !is_root) ||
      (session.node && !is_root &&
       std::ranges::any_of(state_.cluster.node(*session.node).jobs, runs_here))) {
    return policy::Caller{user, is_root};
  }
  return fail(ErrorKind::Denied, "{} may not speak for {}; use a login host", host.name, user.name);
}

Calls::Answer Calls::handle(const Origin& origin, wire::SubmitRequest& request, Recall& recall) {
  const User& owner = origin.caller.user;
  Result<core::Receipt> receipt =
      policy::validate(request.payload)
          .and_then([&] { return recall.submission(owner.uid, request.key); })
          .and_then([&] { return recall.dependency(request.spec.dependency); })
          .and_then([&] {
            return core::on_submit(state_.cluster,
                                   {owner, std::move(request.key), std::move(request.spec),
                                    request.hold, request.advise},
                                   wall_clock());
          });
  if (!receipt) return pass_on(receipt);
  has_answers_ = true;
  if (receipt->is_new) state_.journal.add_payload(receipt->job, std::move(request.payload));
  return accepted(state_.cluster, std::move(*receipt));
}

Calls::Answer Calls::handle(const Origin& origin, wire::QuoteRequest& request, Recall& recall) {
  return recall.dependency(request.spec.dependency).and_then([&] {
    return core::on_quote(state_.cluster, origin.caller.user, std::move(request.spec),
                          wall_clock());
  });
}

Calls::Answer Calls::handle(const Origin& origin, wire::ListRequest& request, Recall& /*recall*/) {
  if (const Result<void> valid = check_refs(request.query.filter.refs); !valid)
    return pass_on(valid);
  for (const JobRef& ref : request.query.filter.refs) {
    if (!ref.tasks || ref.tasks->size() <= core::kMaxNamedTasks) continue;
    return fail("at most {} tasks can be named at once; name the whole array, {}",
                core::kMaxNamedTasks, number(ref.id));
  }
  listings_.push_back({origin, std::move(request.query)});
  return std::nullopt;
}

Calls::Answer Calls::handle(const Origin& origin, wire::AwaitRequest& request, Recall& recall) {
  Result<JobView> view =
      check_ref(request.job).and_then([&] { return recall.job(request.job); }).and_then([&] {
        return core::view_of(state_.cluster, request.job);
      });
  if (!view || has_reached(state_.cluster, request)) return view;
  waiters_.emplace(request.job.id, Waiter{origin, request});
  return std::nullopt;
}

Calls::Answer Calls::handle(const Origin& origin, Control& request, Recall& recall) {
  if (const Result<void> valid = check_refs(request.filter.refs); !valid) return pass_on(valid);
  for (const JobRef& ref : request.filter.refs) {
    if (const Result<void> found = recall.job(ref); !found) return pass_on(found);
  }
  return core::on_control(state_.cluster, origin.caller, request, wall_clock())
      .map([](std::vector<ControlResult> results) {
        return wire::ControlReport{std::move(results)};
      });
}

Calls::Answer Calls::handle(const Origin& origin, wire::UpdateRequest& request, Recall& recall) {
  return check_ref(request.job)
      .and_then([&] { return recall.job(request.job); })
      .and_then([&] { return recall.dependency(request.spec.dependency); })
      .and_then([&] {
        return core::on_update(state_.cluster, origin.caller, request.job, std::move(request.spec),
                               wall_clock());
      })
      .map([&](core::Receipt receipt) { return accepted(state_.cluster, std::move(receipt)); });
}

Calls::Answer Calls::handle(const Origin& origin, wire::FinishRequest& request,
                            Recall& /*recall*/) {
  return core::on_client_finished(state_.cluster, origin.caller, request.run, request.exit,
                                  wall_clock())
      .map([] { return wire::Done{}; });
}

Calls::Answer Calls::handle(const Origin& /*origin*/, wire::NodesRequest& /*request*/,
                            Recall& /*recall*/) {
  state_.cluster.advance(wall_clock());
  return wire::NodeList{core::list_nodes(state_.cluster)};
}

void Calls::on_hangup(const std::shared_ptr<Session>& session, std::uint64_t call) {
  const auto found = std::ranges::find_if(waiters_, [&](const auto& entry) {
    const ReturnAddress& address = entry.second.origin.address;
    return address.call == call && is_from(address, session);
  });
  if (found == waiters_.end()) return;
  const Waiter waiter = std::move(waiters_.extract(found).mapped());
  if (!waiter.request.cancel_on_hangup) return;
  core::on_client_gone(state_.cluster, waiter.origin.caller, waiter.request.job.id, wall_clock());
  dispatch_effects(state_);
}

void Calls::on_session_closed(const std::shared_ptr<Session>& session) {
  std::erase_if(waiters_,
                [&](const auto& entry) { return is_from(entry.second.origin.address, session); });
}

void Calls::before_commit(const Records& changes) {
  for (const Job& job : changes.jobs) {
    wake_waiters(job.id);
    if (job.task) wake_waiters(job.task->array);
  }
  for (Listing& listing : std::exchange(listings_, {})) start_listing(std::move(listing));
}

void Calls::wake_waiters(JobId job) {
  for (auto [waiter, end] = waiters_.equal_range(job); waiter != end;) {
    const wire::AwaitRequest& request = waiter->second.request;
    if (!has_reached(state_.cluster, request)) {
      ++waiter;
      continue;
    }
    reply_when_stored(state_.journal, waiter->second.origin.address,
                      *core::view_of(state_.cluster, request.job));
    waiter = waiters_.erase(waiter);
  }
}

void Calls::start_listing(Listing listing) {
  struct Work {
    Listing listing;
    std::vector<JobView> views;
    Result<std::vector<Job>> ended;
  };
  const UserId caller = listing.origin.caller.user.uid;
  std::vector<JobView> live = core::list_live(state_.cluster, listing.query, caller, wall_clock());
  const auto work = std::make_shared<Work>(Work{std::move(listing), std::move(live)});
  state_.journal.add_reading({.read =
                                  [work, caller](store::Store& store) {
                                    if (work->listing.query.ended)
                                      work->ended = store.find_ended(work->listing.query, caller);
                                  },
                              .then =
                                  [work, this] {
                                    const ReturnAddress& address = work->listing.origin.address;
                                    if (!work->ended)
                                      return reply_now(address, work->ended.error());
                                    core::add_ended(state_.cluster, work->listing.query,
                                                    *work->ended, work->views);
                                    reply_in_pages(address, std::move(work->views));
                                  }});
}

}  // namespace rota::controller
