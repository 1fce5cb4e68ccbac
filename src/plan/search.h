// Finds places in a calendar. A job that is booked must be lifted before a search for it.
//
// The search is exact for whole-node jobs and for jobs on one node. For a job that takes parts of
// several nodes it is greedy: it may miss a place, but finds one whenever the nodes could run it.
// In a class with many lanes it looks only at those that plan/openings.h suggests.
#pragma once

#include <optional>

#include "plan/calendar.h"

namespace rota::plan {

// The first place that starts within `starts`, which begin now. The lanes of `earlier`, the place
// that the job had, are always looked at; call prepare_search() before lifting it.
std::optional<Booking> earliest_place(const Calendar& calendar, const Claim& claim, Interval starts,
                                      const std::vector<Piece>& earlier = {});

void prepare_search(const Claim& claim, Time now);

inline std::optional<Booking> place_at(const Calendar& calendar, const Claim& claim, Time start) {
  return earliest_place(calendar, claim, {start, start + Duration{1}});
}

// Whether the nodes and counters would suffice if nothing were booked. With a time, the job's
// windows, reservations and the nodes' ends must also leave a slot from then on.
bool fits_when_idle(const Calendar& calendar, const Claim& claim, std::optional<Time> from = {});

// The last start, no later than `deadline`, to which `booking` can slide with the same pieces.
Time latest_start(const Calendar& calendar, const Demand& demand, const Booking& booking,
                  Time deadline);

}  // namespace rota::plan
