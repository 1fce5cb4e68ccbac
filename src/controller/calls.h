// Calls: answers clients' requests. An answer waits in the journal like any other message, so a
// client never hears of a state that a crash could undo.
#pragma once

#include <map>
#include <vector>

#include "controller/account_calls.h"
#include "controller/admin_calls.h"
#include "controller/fleet_relay.h"
#include "controller/listings.h"
#include "controller/machine_calls.h"
#include "controller/message_calls.h"
#include "controller/operations.h"
#include "controller/recall.h"
#include "controller/rule_calls.h"
#include "controller/state.h"
#include "controller/watch_calls.h"
#include "wire/node_messages.h"
#include "wire/requests.h"

namespace rota::controller {

class Calls {
 public:
  Calls(State& state, Operations& operations, Listings& listings, SlowReads& reads,
        FleetRelay& fleet)
      : state_(state), operations_(operations), listings_(listings), reads_(reads), fleet_(fleet) {}

  void on_call(const std::shared_ptr<Session>& session, const wire::Call& call);
  void on_hangup(const std::shared_ptr<Session>& session, std::uint64_t call);
  // Its clients will ask again, so nothing of theirs is cancelled.
  void on_session_closed(const std::shared_ptr<Session>& session);

  // Answers those who wait for jobs in `changes`. Call it as the batch closes.
  void before_commit(const Records& changes);
  // Whether a submission has been answered since the last call of this.
  bool take_has_answers() { return std::exchange(has_answers_, false); }

 private:
  struct Waiter {
    Origin origin;
    wire::AwaitRequest request;
    const Session* session = nullptr;
  };
  using Waiters = std::multimap<JobId, Waiter>;
  using CallKey = std::pair<const Session*, std::uint64_t>;

  Answer handle(const Origin& origin, wire::SubmitRequest& request, Recall& recall);
  Answer handle(const Origin& origin, wire::QuoteRequest& request, Recall& recall);
  Answer handle(const Origin& origin, wire::ListRequest& request, Recall& recall);
  Answer handle(const Origin& origin, wire::AwaitRequest& request, Recall& recall);
  Answer handle(const Origin& origin, Control& request, Recall& recall);
  Answer handle(const Origin& origin, wire::UpdateRequest& request, Recall& recall);
  Answer handle(const Origin& origin, wire::FinishRequest& request, Recall& recall);
  Answer handle(const Origin& origin, wire::NodesRequest& request, Recall& recall);
  Answer handle(const Origin& origin, wire::OperationRequest& request, Recall& recall);
  Answer handle(const Origin& origin, wire::FleetHostsRequest& request, Recall& recall);
  Answer handle(const Origin& origin, wire::FleetTurn& request, Recall& recall);
  Answer handle(const Origin& origin, wire::PlanRequest& request, Recall& /*recall*/) {
    return answer_plan(state_, reads_, origin, request);
  }
  template <AccountRequest Request>
  Answer handle(const Origin& origin, Request& request, Recall& /*recall*/) {
    return accounts_.handle(origin, request);
  }
  template <typename Request>
  Answer handle(const Origin& origin, Request& request, Recall& /*recall*/) {
    return handle_call(state_, origin, request);
  }
  JobView view_for(const Origin& origin, JobView view) const;
  void wake_waiters(JobId job);
  Waiters::iterator drop_waiter(Waiters::iterator waiter);

  State& state_;
  Operations& operations_;
  Listings& listings_;
  SlowReads& reads_;
  FleetRelay& fleet_;
  AccountCalls accounts_{state_, reads_};
  Waiters waiters_;
  std::map<CallKey, Waiters::iterator> waiters_by_call_;
  bool has_answers_ = false;
};

}  // namespace rota::controller
