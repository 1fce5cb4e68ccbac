#include "model/plan_facts.h"

#include "model/codec.h"

namespace rota {

void add_seat(std::vector<Seat>& seats, NodeId node, std::int64_t millicpus, LaneId lane) {
  if (!seats.empty() && lane == kWholeNodes) {
    Seat& last = seats.back();
    if (last.lane == lane && last.millicpus == millicpus &&
        last.where + last.count == number(node)) {
      ++last.count;
      return;
    }
  }
  seats.push_back({number(node), 1, millicpus, lane});
}

std::vector<Seat> seats_of(const std::vector<NodeCharge>& nodes) {
  std::vector<Seat> seats;
  for (const NodeCharge& charge : nodes) add_seat(seats, charge.node, charge.millicpus);
  return seats;
}

std::string_view kind_of_reservation(const Reservation& reservation) {
  if (reservation.maintenance) return "maintenance";
  return reservation.hours.empty() ? "booking" : "standing";
}

std::string encode_facts(const PlanFacts& facts) { return codec::encode(facts); }

Result<PlanFacts> decode_facts(std::string_view bytes) { return codec::decode<PlanFacts>(bytes); }

}  // namespace rota
