// Booking: a job's place in the calendar. It is stored, because jobs that were placed at their
// promises need not fit together if a new controller placed them afresh.
#pragma once

#include <vector>

#include "model/resources.h"
#include "model/time.h"

namespace rota {

enum class ClassKey : std::uint64_t {};  // Names a class of interchangeable nodes by what they are.
enum class LaneId : std::uint64_t {};    // Names a node-to-be that part-node jobs share.
inline constexpr LaneId kWholeNodes{0};

// `nodes` whole nodes of a class, or part of one lane.
struct Piece {
  ClassKey node_class{};
  LaneId lane = kWholeNodes;
  std::int32_t nodes = 1;
  std::int32_t tasks = 1;  // On each node.
  bool operator==(const Piece&) const = default;
  ROTA_FIELDS(node_class, lane, nodes, tasks)
};

struct Booking {
  Interval slot;
  std::vector<Piece> pieces;
  bool operator==(const Booking&) const = default;
  ROTA_FIELDS(slot, pieces)
};

}  // namespace rota
