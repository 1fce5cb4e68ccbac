// Checks that a request's values are possible at all, whatever the cluster. `rota` says the same
// sooner and with the option's spelling, but the controller trusts no client.
#pragma once

#include "model/job_spec.h"
#include "model/reservation.h"

namespace rota::policy {

Result<void> validate(const JobSpec& spec, Time now);
Result<void> validate(const Payload& payload);
Result<void> validate(const ReservationOrder& order, Time now);
Result<void> validate_signal(std::int32_t signal);

}  // namespace rota::policy
