// What the controller tells of its plan. They are the planner's own terms: a job that has started
// sits on named nodes, and a planned one on so many nodes of a class. The client turns them into a
// picture, so that the controller's one thread need not.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "model/accounts.h"
#include "model/reservation.h"
#include "model/timetable.h"
#include "model/views.h"

namespace rota {

// In one answer, and so of the running and planned jobs together, and again of the ended ones.
inline constexpr std::size_t kMaxPlanJobs = 20'000;
inline constexpr std::size_t kMaxPlanSeats = 500'000;
inline constexpr std::size_t kMaxNamesAtOnce = 1000;

inline constexpr std::uint32_t kNoClass = std::numeric_limits<std::uint32_t>::max();

struct NodeFact {
  NodeId id{};
  std::string name;
  std::int32_t cpus = 0;
  NodeState state{};
  std::string reason;
  std::uint32_t node_class = kNoClass;  // From 0. One that takes no work has none.
  std::optional<Time> since;            // When it went out of work, if that is known.
  std::optional<Time> back;             // When the plan counts on it again.
  std::optional<Time> ends;             // When a borrowed node is given back.
  ROTA_FIELDS(id, name, cpus, state, reason, node_class, since, back, ends)
};

// The same part of each of `count` nodes: those with ids from `where` on, or for a planned job any
// of the class `where`.
struct Seat {
  std::uint32_t where = 0;
  std::uint32_t count = 1;
  std::int64_t millicpus = 0;
  LaneId lane = kWholeNodes;
  ROTA_FIELDS(where, count, millicpus, lane)
};

// Adds a named node to the last seat where it can.
void add_seat(std::vector<Seat>& seats, NodeId node, std::int64_t millicpus,
              LaneId lane = kWholeNodes);
std::vector<Seat> seats_of(const std::vector<NodeCharge>& nodes);

// Whose a job is, and what it is called.
struct JobName {
  JobId id{};
  std::string label;
  std::optional<ArrayTask> task;
  std::string name;
  std::string user;
  UserId uid{};
  std::string queue;
  std::string project;
  bool mine = false;
  Time submitted{};
  ROTA_FIELDS(id, label, task, name, user, uid, queue, project, mine, submitted)
};

enum class Tenure : std::uint8_t { Ended, Running, Planned };

// A job's stay on nodes, or a planned absence of one.
struct Stay {
  JobId id{};  // 0 if the caller may not know whose it is.
  Tenure tenure{};
  JobState state{};  // Pending for an ended run of a job that was requeued.
  bool absence = false;
  Interval time;    // From the start, to the end or the limit.
  Time slot_end{};  // The plan keeps its nodes until then.
  std::optional<Time> promised;
  std::vector<Seat> seats;
  ROTA_FIELDS(id, tenure, state, absence, time, slot_end, promised, seats)
};

// "booking", "standing" or "maintenance".
std::string_view kind_of_reservation(const Reservation& reservation);

struct ReservationFact {
  std::string name;
  std::string kind;
  std::string owner;
  std::vector<Interval> windows;
  std::vector<Seat> seats;
  ROTA_FIELDS(name, kind, owner, windows, seats)
};

struct PlanFacts {
  std::string cluster;
  Time now{};
  Interval whole = kAllTime;  // Outside it, a limit has left something out.
  std::vector<NodeFact> nodes;
  std::vector<Stay> stays;  // Planned ones come after running ones, by their starts.
  std::vector<JobName> names;
  std::vector<ReservationFact> reservations;
  std::uint64_t planned = 0;    // Jobs, whether they are among `stays` or not.
  std::uint64_t unplanned = 0;  // The other waiting ones.
  ROTA_FIELDS(cluster, now, whole, nodes, stays, names, reservations, planned, unplanned)
};

std::string encode_facts(const PlanFacts& facts);
Result<PlanFacts> decode_facts(std::string_view bytes);

}  // namespace rota
