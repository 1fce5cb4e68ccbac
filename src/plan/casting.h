// Casting: plays the plan forward on named nodes, to learn which jobs can stand on the nodes that
// a new reservation takes out of their class.
//
// Jobs take free nodes in the order of their starts, which always works while the calendar's counts
// hold. So a reservation that has a place in the calendar finds its nodes free when its turn comes,
// and no job loses its time. With nodes that were chosen otherwise some jobs may.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "plan/entry.h"

namespace rota::plan {

struct Cast {
  std::vector<NodeId> nodes;                   // The reservation's. Sorted.
  std::map<JobId, std::vector<Piece>> pieces;  // Of the planned jobs, in the classes to come.
};

struct CastingCall {
  const Calendar& calendar;
  const Schedule& running;
  const Schedule& planned;
  const Closure& closure;
  Time now{};
};

// For a reservation that has `place`.
Cast cast_for_place(const CastingCall& call, const Booking& place);
// For one of these nodes, which are sorted.
Cast cast_for_nodes(const CastingCall& call, std::vector<NodeId> nodes);

}  // namespace rota::plan
