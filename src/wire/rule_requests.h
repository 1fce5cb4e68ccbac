// The requests about reservations, rights and planned absences, and their answers.
#pragma once

#include <string>
#include <vector>

#include "model/cluster_view.h"
#include "model/reservation.h"
#include "model/rights_view.h"
#include "model/rollout.h"

namespace rota::wire {

// Answered, like a ReservationOrder, by a ReservationList.
struct ReservationsRequest {
  std::vector<std::string> cancel;  // Names. With none, it lists all.
  ROTA_FIELDS(cancel)
};

struct ReservationList {
  std::vector<ReservationView> reservations;
  std::vector<std::string> remarks;  // Such as the promises that were broken.

  ROTA_FIELDS(reservations, remarks)
};

// Answered by a RightsView.
struct RightsRequest {
  std::string user;                 // For an admin: another user's.
  std::vector<std::string> groups;  // That user's Unix groups.

  ROTA_FIELDS(user, groups)
};

// Answered by a ClusterView.
struct ClusterRequest {
  ROTA_FIELDS()
};

}  // namespace rota::wire
