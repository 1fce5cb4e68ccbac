// The requests about reservations and rights.
#pragma once

#include "controller/state.h"

namespace rota::controller {

Answer handle_call(State& state, const Origin& origin, const ReservationOrder& request);
Answer handle_call(State& state, const Origin& origin, const wire::ReservationsRequest& request);
Answer handle_call(State& state, const Origin& origin, const wire::RightsRequest& request);
Answer handle_call(State& state, const Origin& origin, const wire::ClusterRequest& request);

}  // namespace rota::controller
