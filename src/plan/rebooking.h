// Rebooking: carries planned jobs over into a new calendar, whose classes may differ.
//
// Merging classes or setting nodes apart loses no job its time, provided that the jobs come in the
// order of their starts: everything booked so far then began earlier, so a node that is free when
// a job starts stays free, and any choice among free nodes is as good as another.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "plan/calendar.h"

namespace rota::plan {

class Rebooking {
 public:
  // `calendar` holds the running jobs. `newly_apart` are the nodes whose classes are new.
  Rebooking(Calendar& calendar, const std::vector<const PlanNode*>& nodes,
            const NodeNames& newly_apart, const Calendar& before);

  // A place in the same slot as `old`, if there is one. The caller books it before the next call.
  std::optional<Booking> carry_over(const Claim& claim, const Booking& old, Time now,
                                    bool heed_limits);

 private:
  struct LaneHome {
    ClassKey node_class{};
    LaneId lane{};
  };
  using Taken = std::map<ClassKey, std::int32_t>;

  bool add_whole(Piece piece, Time start, Taken& taken, std::vector<Piece>& pieces);
  bool add_lane(Piece piece, Time start, Taken& taken, std::vector<Piece>& pieces);
  // Takes up to `wanted` nodes of a class that are free at `start`, and says how many.
  std::int32_t take(ClassKey key, Time start, std::int32_t wanted, Taken& taken) const;

  Calendar& calendar_;
  std::map<ClassKey, std::vector<ClassKey>> heirs_;  // The classes that an old one's nodes are in.
  std::map<LaneId, LaneHome> homes_;                 // What has become of an old lane.
};

}  // namespace rota::plan
