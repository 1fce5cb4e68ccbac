// Openings: finds the few lanes of a crowded class that are worth a look, without reading them all.
//
// Jobs are sorted roughly into kinds, by the resource of which they take the largest share and by
// their length, each rounded down to a power of two. For each kind that has been asked for, a
// column holds when each lane first has room for it. The rounding and later bookings make some of
// these times too early, so a lane is checked before it is offered, and a time that proves wrong is
// corrected. A lane that is missed costs a job an earlier start, never a promise.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "model/booking.h"
#include "plan/demand.h"

namespace rota::plan {

struct Lane;
struct NodeClass;

struct Opening {
  LaneId id{};
  const Lane* lane = nullptr;
  Time time{};
};

class Openings {
 public:
  struct Query {
    const Demand& demand;
    std::int32_t tasks = 1;  // In one lane.
    Time now{};
    Interval starts;
    std::size_t wanted = 1;
    bool job_is_lifted = false;  // It will most likely be put back, so nothing catches up.
  };

  // After a booking in the lane was made or lifted, and before a lane is erased.
  void note_change(LaneId id);
  void note_removal(LaneId id, const Lane& lane);
  // Takes in some of the changes.
  void catch_up(const NodeClass& node_class, Time now);
  // Lanes that have room for the query, roughly the earliest first.
  std::vector<Opening> find(const NodeClass& node_class, const Query& query);

 private:
  using Row = std::uint32_t;

  // Times by row, with a lower bound for each run of rows.
  class Column {
   public:
    explicit Column(Duration least_length) : length(least_length) {}
    Time get(Row row) const;
    void set(Row row, Time time);
    // Its time is kNever if there is none.
    Row earliest();

    Duration length;  // The least of its jobs.

   private:
    std::vector<std::uint32_t> seconds_;
    std::vector<std::uint32_t> least_;
  };

  // The least that a job of a kind takes.
  struct Size {
    bool time_shared = false;
    std::int32_t cpus = 0;
    std::int32_t gpus = 0;
    Mebibytes memory = 0;
    auto operator<=>(const Size&) const = default;  // NOLINT(*-implicit-bool-conversion)
  };
  using Columns = std::vector<Column>;

  static Size size_of(const NodeClass& node_class, const Query& query);
  Column& column_for(const NodeClass& node_class, const Query& query);

  void fill_row(const NodeClass& node_class, LaneId id, const Lane& lane, Time now);

  std::map<Size, Columns> columns_;  // Empty until the first query.
  std::vector<LaneId> lanes_;        // By row; kWholeNodes in a spare one.
  std::vector<Row> spare_rows_;
  std::set<LaneId> changed_;
  LaneId last_renewed_{};
  std::size_t renewals_due_ = 0;
  std::uint64_t queries_ = 0;
};

}  // namespace rota::plan
