// Sweep: steps through time for a job that has a choice of classes or lanes.
//
// Each source, a lane or a class's empty nodes, knows what it offers at the time in hand and
// before when it cannot offer enough more. After a miss the search jumps to the first such time, so
// it reads most of a full lane only once.
#pragma once

#include <span>
#include <vector>

#include "plan/calendar.h"
#include "plan/selection.h"

namespace rota::plan {

class Sweep {
 public:
  // A class with more lanes than this is crowded: only a few of them become sources.
  static constexpr std::size_t kMostLanes = 48;

  // `hosts` are those of the claim that are open to it throughout `starts`.
  Sweep(const Calendar& calendar, const Claim& claim, std::span<const Host> hosts, Time now,
        Interval starts, const std::vector<Piece>& earlier);

  // Empty if the job does not fit. Slots must be tried in the order of time.
  std::vector<Piece> fit(Interval slot);
  // After a miss at starts.begin: the next start worth trying.
  Time next_chance(Interval starts);

 private:
  // How much of the slot a lane has other jobs for.
  enum class Cover : std::uint8_t { Not, Partly, Wholly };

  struct Source {
    const Host* host = nullptr;
    const Lane* lane = nullptr;
    LaneId lane_id = kWholeNodes;
    std::int32_t amount = 0;  // Tasks in the lane, or empty nodes.
    std::int32_t goal = 0;    // The empty nodes for which `grows` was found.
    Cover cover = Cover::Not;
    bool tried_once = false;  // Of a crowded class: it is not asked when it grows again.
    Time grows = Time::min();
  };

  void add_crowded(const Host& host, Time now, Interval starts, const std::vector<Piece>& earlier);
  static Cover cover_of(const Lane& lane, Interval slot);
  void measure(Source& source, Interval slot) const;
  std::int64_t missing_nodes() const;
  Time lane_growth(const Source& source, Interval starts) const;
  std::vector<Piece> choose(Cover least_cover) const;
  std::vector<Piece> with_lanes(const std::vector<Piece>& pieces) const;
  bool fills_node(const Piece& piece) const;

  const Calendar& calendar_;
  const Claim& claim_;
  std::span<const Host> hosts_;
  std::vector<Source> sources_;
};

}  // namespace rota::plan
