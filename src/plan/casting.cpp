#include "plan/casting.h"

#include <algorithm>
#include <unordered_map>

namespace rota::plan {
namespace {

class Rehearsal {
 public:
  explicit Rehearsal(const CastingCall& call) : call_(call) {
    for (const NodeClass& node_class : call.calendar.classes()) {
      for (const NodeId id : node_class.members) {
        members_[id] = {.node_class = node_class.key};
        pool_of(members_[id]).insert({Time::min(), id});
      }
    }
    for (const Entry* entry : call.running) {
      for (const NodeShare& share : entry->shares) {
        if (members_.contains(share.node)) hold(share.node, share.lane, entry->booking.slot.end);
      }
    }
  }

  void reserve(NodeId id) {
    const auto member = members_.find(id);
    if (member == members_.end()) return;
    pool_of(member->second).erase({member->second.free_from, id});
    member->second.reserved = true;
    pool_of(member->second).insert({member->second.free_from, id});
  }

  std::vector<NodeId> reserve(const Booking& place) {
    std::vector<NodeId> nodes;
    for (const Piece& piece : place.pieces) {
      for (std::int32_t i = 0; i < piece.nodes; ++i) {
        nodes.push_back(soonest_free(piece.node_class, false, place.slot.begin));
        reserve(nodes.back());
      }
    }
    std::ranges::sort(nodes);
    return nodes;
  }

  // Plays the planned jobs that start before `time` and have not been played.
  void play_until(Time time) {
    for (; next_ != call_.planned.end() && (*next_)->start() < time; ++next_) play(**next_);
  }

  std::map<JobId, std::vector<Piece>> pieces() const {
    std::map<ClassKey, ClassKey> reserved_keys;
    for (const NodeClass& node_class : call_.calendar.classes()) {
      PlanNode node = node_class.sample;
      add_closure(node, call_.closure);
      reserved_keys[node_class.key] = node_class.named ? own_key(node) : common_key(node);
    }
    std::map<JobId, std::vector<Piece>> all;
    for (const Part& part : parts_) {
      Piece piece = part.piece;
      piece.nodes = 1;
      if (members_.at(part.node).reserved) piece.node_class = reserved_keys.at(piece.node_class);
      std::vector<Piece>& pieces = all[part.job];
      const auto alike = piece.lane != kWholeNodes
                             ? pieces.end()
                             : std::ranges::find_if(pieces, [&piece](const Piece& other) {
                                 return other.lane == kWholeNodes &&
                                        other.node_class == piece.node_class &&
                                        other.tasks == piece.tasks;
                               });
      if (alike == pieces.end()) {
        pieces.push_back(piece);
      } else {
        ++alike->nodes;
      }
    }
    return all;
  }

 private:
  using Pool = std::set<std::pair<Time, NodeId>>;
  struct Member {
    ClassKey node_class{};
    bool reserved = false;
    Time free_from = Time::min();
    LaneId lane = kWholeNodes;
  };
  struct Part {
    JobId job{};
    Piece piece;
    NodeId node{};
  };

  Pool& pool_of(const Member& member) { return pools_[{member.node_class, member.reserved}]; }

  void hold(NodeId id, LaneId lane, Time end) {
    Member& member = members_.at(id);
    Pool& pool = pool_of(member);
    pool.erase({member.free_from, id});
    member.free_from = std::max(member.free_from, end);
    member.lane = lane;
    pool.insert({member.free_from, id});
    if (lane != kWholeNodes) homes_[lane] = id;
  }

  // One of the wanted kind if that is free at `time`.
  NodeId soonest_free(ClassKey key, bool reserved, Time time) {
    const Pool& wanted = pools_[{key, reserved}];
    const Pool& other = pools_[{key, !reserved}];
    const bool will_do = other.empty() || (!wanted.empty() && wanted.begin()->first <= time);
    return (will_do ? wanted : other).begin()->second;
  }

  void play(const Entry& entry) {
    const Interval slot{std::max(entry.start(), call_.now), entry.booking.slot.end};
    // A job that can do with the reservation's nodes leaves the others to those that cannot.
    const bool passes = call_.closure.times->window_after(slot.begin).begin >= slot.end;
    for (const Piece& piece : entry.booking.pieces) {
      for (std::int32_t i = 0; i < piece.nodes; ++i) {
        const auto home = homes_.find(piece.lane);
        const bool at_home = home != homes_.end() && members_.at(home->second).lane == piece.lane &&
                             members_.at(home->second).free_from > slot.begin;
        const NodeId id =
            at_home ? home->second : soonest_free(piece.node_class, passes, slot.begin);
        hold(id, piece.lane, slot.end);
        parts_.push_back({entry.job, piece, id});
      }
    }
  }

  const CastingCall& call_;
  Schedule::const_iterator next_ = call_.planned.begin();
  std::unordered_map<NodeId, Member> members_;
  std::map<std::pair<ClassKey, bool>, Pool> pools_;
  std::unordered_map<LaneId, NodeId> homes_;
  std::vector<Part> parts_;
};

}  // namespace

Cast cast_for_place(const CastingCall& call, const Booking& place) {
  Rehearsal rehearsal{call};
  rehearsal.play_until(place.slot.begin);
  std::vector<NodeId> nodes = rehearsal.reserve(place);
  rehearsal.play_until(kEndOfTime);
  return {std::move(nodes), rehearsal.pieces()};
}

Cast cast_for_nodes(const CastingCall& call, std::vector<NodeId> nodes) {
  Rehearsal rehearsal{call};
  for (const NodeId id : nodes) rehearsal.reserve(id);
  rehearsal.play_until(kEndOfTime);
  return {std::move(nodes), rehearsal.pieces()};
}

}  // namespace rota::plan
