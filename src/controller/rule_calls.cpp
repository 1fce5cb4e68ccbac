#include "controller/rule_calls.h"

#include "core/cluster_report.h"
#include "core/errands.h"
#include "core/reservations.h"
#include "core/reserving.h"
#include "core/rights_report.h"
#include "core/rollout.h"
#include "model/limits.h"

namespace rota::controller {
namespace {

// Clients ask again after such an error.
Result<void> check_recovered(const State& state) {
  if (!state.cluster.recovering_until) return {};
  return fail(ErrorKind::Unavailable, "the controller has just started, and waits for its nodes");
}

}  // namespace

Answer handle_call(State& state, const Origin& origin, const ReservationOrder& request) {
  return check_recovered(state)
      .and_then(
          [&] { return core::on_reserve(state.cluster, origin.caller, request, state.now()); })
      .map([&](core::Reserved reserved) {
        return wire::ReservationList{
            {core::view_of_reservation(state.cluster, origin.caller, reserved.id)},
            std::move(reserved.remarks)};
      });
}

Answer handle_call(State& state, const Origin& origin, const ReservationTrial& request) {
  return check_recovered(state).and_then([&] {
    return core::on_reservation_trial(state.cluster, origin.caller, request.order, state.now());
  });
}

Answer handle_call(State& state, const Origin& origin, const wire::ReservationsRequest& request) {
  core::Cluster& cluster = state.cluster;
  cluster.advance(state.now());
  wire::ReservationList list;
  if (request.cancel.empty()) {
    for (const auto& entry : cluster.reservations.all()) {
      list.reservations.push_back(core::view_of_reservation(cluster, origin.caller, entry.first));
    }
    return list;
  }
  return check_recovered(state)
      .and_then([&] {
        return core::on_cancel_reservations(cluster, origin.caller, request.cancel, cluster.now);
      })
      .map([&list] { return list; });
}

Answer handle_call(State& state, const Origin& origin, const wire::RightsRequest& request) {
  const Settings& settings = state.cluster.settings;
  const policy::Caller& caller = origin.caller;
  if (request.user.empty() || request.user == caller.user.name) {
    return core::report_rights(settings, {caller.user.name, caller.groups}, caller.admin);
  }
  if (request.user.size() > kMaxNameBytes) return fail("the user's name is too long");
  return policy::require_admin(caller, "see the rights of others").map([&] {
    const User user{.uid = UserId{request.user == "root" ? 0U : 1U}, .name = request.user};
    return core::report_rights(settings, {request.user, request.groups},
                               policy::is_admin(settings.site.admins, user, request.groups));
  });
}

Answer handle_call(State& state, const Origin& /*origin*/,
                   const wire::ClusterRequest& /*request*/) {
  return core::view_of_cluster(state.cluster);
}

Answer handle_call(State& state, const Origin& origin, const ReimageOrder& request) {
  return check_recovered(state)
      .and_then(
          [&] { return core::on_reimage(state.cluster, origin.caller, request, state.now()); })
      .map([&] { return request.dry_run ? RolloutView{} : core::view_of_rollout(state.cluster); });
}

Answer handle_call(State& state, const Origin& origin, const RolloutRequest& request) {
  core::Cluster& cluster = state.cluster;
  cluster.advance(state.now());
  return check_recovered(state)
      .and_then([&] {
        return request.cancel ? core::on_cancel_rollout(cluster, origin.caller, cluster.now)
                              : policy::require_admin(origin.caller, "follow a reimage");
      })
      .map([&cluster] { return core::view_of_rollout(cluster); });
}

Answer handle_call(State& state, const Origin& origin, const ErrandsRequest& request) {
  return check_recovered(state).and_then(
      [&] { return core::on_errands(state.cluster, origin.caller, request, state.now()); });
}

}  // namespace rota::controller
