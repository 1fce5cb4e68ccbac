// Chooses a job's nodes among those on offer at one time, and deals its tasks out to them.
#pragma once

#include <vector>

#include "model/booking.h"
#include "plan/demand.h"

namespace rota::plan {

// Room in one lane, or so many empty nodes of a class.
struct Offer {
  ClassKey node_class{};
  LaneId lane = kWholeNodes;
  std::int32_t nodes = 1;
  std::int32_t tasks = 0;  // That each takes at most.
  bool required = false;
};

// Takes the fewest nodes that will do, and among those fills the fullest lanes before it opens an
// empty node; empty nodes go in the order offered. Pieces of empty nodes have no lane yet. The
// result is empty if the offers do not suffice.
std::vector<Piece> select(const Demand& demand, std::vector<Offer> offers);

}  // namespace rota::plan
