// A new reservation: a user's booking, or an admin's standing one or maintenance window.
//
// A booking takes only room that the plan leaves free, as a new job does. The other two, and an
// admin's booking with `force`, move planned jobs within their promises, and beyond only by force.
#pragma once

#include <string>
#include <vector>

#include "core/cluster.h"

namespace rota::core {

inline constexpr std::size_t kMaxReservations = 1000;

struct Reserved {
  std::int64_t id = 0;
  std::vector<std::string> remarks;
};

// Event.
Result<Reserved> on_reserve(Cluster& cluster, const policy::Caller& caller,
                            const ReservationOrder& order, Time now);
// Event: what that would answer. Nothing is reserved.
Result<ReservationQuote> on_reservation_trial(Cluster& cluster, const policy::Caller& caller,
                                              const ReservationOrder& order, Time now);

}  // namespace rota::core
