// Carries out the controller's errands on real machines. Each may be repeated without harm.
#pragma once

#include <stop_token>
#include <vector>

#include "client/connection.h"
#include "model/rollout.h"

namespace rota::provision {

// `errands` all have the same chore. One that was cut short, by `stop` or by an outage of the
// controller, gets no outcome.
std::vector<ErrandOutcome> run_errands(client::Connection& cluster,
                                       const std::vector<Errand>& errands,
                                       const std::stop_token& stop);

}  // namespace rota::provision
