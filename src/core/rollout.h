// A rolling reimage. Each node's turn is planned as a job that names the node would be, so it takes
// only room that no promise needs, and comes forward as jobs end early. A counter in the calendar
// keeps to so many at once. There is one rollout at a time. It is stored in the nodes' records, and
// in the bookings of the turns that have a place.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/cluster.h"
#include "model/rollout.h"

namespace rota::core {

// Events.
Result<void> on_reimage(Cluster& cluster, const policy::Caller& caller, const ReimageOrder& order,
                        Time now);
Result<void> on_cancel_rollout(Cluster& cluster, const policy::Caller& caller, Time now);

RolloutView view_of_rollout(const Cluster& cluster);
// When the plan has a waiting node's turn begin.
std::optional<Time> planned_turn(const Cluster& cluster, NodeId id);

// Plans the next turns, and begins those of nodes that take no work anyway.
void advance_rollout(Cluster& cluster);
// The planner has started the node's turn.
void begin_planned_turn(Cluster& cluster, NodeId id);
// `note` is the image that it booted, or the failure, which stops the rollout.
void finish_turn(Cluster& cluster, NodeStatus& node, bool failed, const std::string& note);
// When the head must have heard of the turn or, once it has, the node must be back.
Time turn_deadline(const Absence& absence);
// The head has not heard of it, and what is left of it is too short. The node waits in line again.
void postpone_turn(Cluster& cluster, NodeStatus& node);
void time_out_turn(Cluster& cluster, NodeStatus& node);
// Machines that are rebooting go on.
void stop_rollout(Cluster& cluster, const std::string& why);

void leave_line(Cluster& cluster, NodeId id);
void restore_rollout(Cluster& cluster, const std::vector<BookingRecord>& bookings);

}  // namespace rota::core
