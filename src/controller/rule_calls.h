// The requests about reservations, rights and planned absences.
#pragma once

#include "controller/state.h"

namespace rota::controller {

Answer handle_call(State& state, const Origin& origin, const ReservationOrder& request);
Answer handle_call(State& state, const Origin& origin, const ReservationTrial& request);
Answer handle_call(State& state, const Origin& origin, const wire::ReservationsRequest& request);
Answer handle_call(State& state, const Origin& origin, const wire::RightsRequest& request);
Answer handle_call(State& state, const Origin& origin, const wire::ClusterRequest& request);
Answer handle_call(State& state, const Origin& origin, const ReimageOrder& request);
Answer handle_call(State& state, const Origin& origin, const RolloutRequest& request);
Answer handle_call(State& state, const Origin& origin, const ErrandsRequest& request);

}  // namespace rota::controller
