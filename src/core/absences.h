// Planned absences: a node that sleeps, wakes or is being reimaged may be silent, and stays in the
// plan from the end of its absence. One that is not back by then is down.
//
// Invariant: a node's record has an absence that is not late exactly when the planner has that
// absence running on it, and so the node has no jobs.
//
// core/power_saving.h and core/rollout.h decide who goes; core/errands.h has it carried out.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/cluster.h"

namespace rota::core {

// Indexes of what the nodes' records say, and what need not outlast the controller.
struct Absences {
  std::set<NodeId> absent;
  Time due = kNever;  // No absence needs a look before then.
  // They were booting while the controller was away, for nobody knows how long. If their time runs
  // out they get it anew.
  std::set<NodeId> interrupted;

  RolloutTerms rollout;
  std::set<NodeId> in_line;  // Their turns are Waiting.
  std::set<NodeId> booked;   // Those of them that the planner knows.

  std::optional<Time> attended;  // When errands were last asked for.
  Time next_bedtime{};           // Idle nodes are not looked at again before then.
  JobId last_job_seen{};         // By the last look at the sleepers.
};

inline constexpr std::string_view kReimageCounter = "%reimage";

bool is_away(const Node& record, AbsenceKind kind);
// Whether it has booted since it left, and its agent is connected.
bool is_back(const NodeStatus& node);
// Whether the head may be about to cut its power, so that it must get no job even if it is back.
bool is_being_switched(const Absence& absence);
plan::Request absence_request(const Cluster& cluster, const Node& record, AbsenceKind kind,
                              Duration length);

// Records it, in place of any other. The planner is the caller's to tell, as by hold_until().
void begin_absence(Cluster& cluster, NodeStatus& node, AbsenceKind kind, Time until,
                   Duration allowed);
// Keeps jobs off the absent node until then, whatever that breaks.
void hold_until(Cluster& cluster, NodeStatus& node, Time until, PromiseCause cause);
// After any change to a node's absence.
void save_absence(Cluster& cluster, const NodeStatus& node);
void end_absence(Cluster& cluster, NodeStatus& node);
// Ends it. The node is down, for this reason, unless its agent is connected.
void give_up_absence(Cluster& cluster, NodeStatus& node, const std::string& reason);

// When the node's agent has connected, and before its record is reset by a removal.
void note_arrival(Cluster& cluster, NodeStatus& node);
void forget_absence(Cluster& cluster, NodeStatus& node);
// After the nodes have been restored.
void restore_absences(Cluster& cluster, const std::vector<BookingRecord>& bookings);
// The clock was stepped forward, which no booting node could make use of.
void allow_for_lapse(Cluster& cluster, Duration lapse);
void review_absences(Cluster& cluster);

// "the reimage of n2", if a job that is expected then waits for an absence to end.
std::optional<std::string> absence_before(const Cluster& cluster, std::optional<Time> expected);
// For the listing of nodes.
std::string describe_absence(const Node& record);

}  // namespace rota::core
