// The search against a brute-force one that tries every second and every lane.
#include "plan/search.h"

#include <doctest/doctest.h>

#include <random>

#include "plan/test_planner.h"

namespace rota::plan {
namespace {

// The calendar's contents as a plain list, with every question answered by counting.
class BruteForce {
 public:
  explicit BruteForce(const Calendar& calendar) : calendar_(calendar) {}

  void book(const Demand& demand, const Booking& booking) { booked_.emplace_back(demand, booking); }

  bool fits(const Demand& demand, const Booking& booking) const {
    std::vector<std::pair<Demand, Booking>> all = booked_;
    all.emplace_back(demand, booking);
    for (Time time = booking.slot.begin; time < booking.slot.end; time += 1s) {
      for (const NodeClass& node_class : calendar_.classes()) {
        if (!holds(node_class, all, time)) return false;
      }
    }
    return true;
  }

  // For a demand of one node, or of whole nodes of one class.
  Time earliest(const Demand& demand) const {
    for (Time start{};; start += 1s) {
      for (const NodeClass& node_class : calendar_.classes()) {
        if (node_class.tasks_per_node(demand) == 0) continue;
        std::vector<LaneId> lanes{kWholeNodes};
        for (const auto& lane : node_class.lanes) {
          if (demand.sharing == Sharing::PartNode) lanes.push_back(lane.first);
        }
        for (const LaneId lane : lanes) {
          const Piece piece{node_class.key, lane, demand.min_nodes, 1};
          if (fits(demand, {{start, start + demand.length}, {piece}})) return start;
        }
      }
    }
  }

 private:
  static bool holds(const NodeClass& node_class, const std::vector<std::pair<Demand, Booking>>& all,
                    Time time) {
    std::int32_t nodes = 0;
    std::map<LaneId, Resources> lanes;
    for (const auto& [demand, booking] : all) {
      if (time < booking.slot.begin || time >= booking.slot.end) continue;
      for (const Piece& piece : booking.pieces) {
        if (piece.node_class != node_class.key) continue;
        if (piece.lane == kWholeNodes) nodes += piece.nodes;
        if (piece.lane == kWholeNodes) continue;
        lanes[piece.lane] = lanes[piece.lane] + demand.on_node(piece.tasks);
        if (!lanes[piece.lane].fits_in(node_class.sample.resources)) return false;
      }
    }
    return nodes + std::ssize(lanes) <= node_class.size();
  }

  const Calendar& calendar_;
  std::vector<std::pair<Demand, Booking>> booked_;
};

Demand random_demand(std::mt19937& random) {
  const auto up_to = [&random](std::uint32_t most) { return 1 + random() % most; };
  Shape shape{.cpus_per_task = up_to(4), .memory_per_node = up_to(8)};
  if (up_to(4) == 1) shape.gpus_per_node = 1;
  if (up_to(4) == 1) {
    shape = whole_nodes(up_to(3));
    shape.features = {{"plain"}};
  }
  return request_for(shape, std::chrono::seconds{up_to(8)}).demand;
}

}  // namespace

TEST_CASE("the earliest place is the one that trying everything finds") {
  const PlanNode plain{.resources = {.cpus = 4, .memory = 8}, .features = {"plain"}};
  const PlanNode special{.resources = {.cpus = 6, .gpus = 2, .memory = 12}};
  for (unsigned seed = 1; seed <= 40; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    Calendar calendar{{&plain, &plain, &plain, &special}, {}, {}};
    BruteForce model{calendar};
    for (int job = 0; job < 25; ++job) {
      const Claim claim = calendar.claim(random_demand(random));
      Booking place = earliest_place(calendar, claim, {Time{}, kNever}).value();
      REQUIRE(place.slot.begin == model.earliest(claim.demand));

      // Sliding it back leaves gaps for the jobs that follow.
      const Time deadline = place.slot.begin + std::chrono::seconds{random() % 10};
      const Time latest = latest_start(calendar, claim.demand, place, deadline);
      for (Time start = deadline; start >= latest; start -= 1s) {
        place.slot = {start, start + claim.demand.length};
        REQUIRE(model.fits(claim.demand, place) == (start == latest));
      }
      calendar.book(claim.demand, place);
      model.book(claim.demand, place);
    }
  }
}

}  // namespace rota::plan
