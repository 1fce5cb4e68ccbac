// The reservations that exist: who may use them, and their end. core/reserving.h makes them.
#pragma once

#include <string>
#include <vector>

#include "core/cluster.h"

namespace rota::core {

// Its id in Cluster::reservations, which is also that of its closure.
Result<std::int64_t> find_reservation(const Cluster& cluster, const std::string& name);
Result<void> check_may_use(const Cluster& cluster, const Reservation& reservation, const User& user,
                           const std::vector<std::string>& groups);
// The longest limit of a job that is submitted to it now.
Duration longest_run_in(const Cluster& cluster, const std::string& name, Duration overhead);
// In natural order.
std::vector<std::string> names_of(const Cluster& cluster, const std::vector<NodeId>& nodes);
ReservationView view_of_reservation(const Cluster& cluster, const policy::Caller& caller,
                                    std::int64_t id);
// "the maintenance m (new switches)", if a job that is expected then waits for that one's end.
std::optional<std::string> reservation_before(const Cluster& cluster, const Job& job,
                                              std::optional<Time> expected);
// The names of those that hold the node now.
std::vector<std::string> reservations_on(const Cluster& cluster, NodeId node);

// For a job that is about to become eligible. If its reservation is gone it goes on as an ordinary
// job, or where the rules forbid that is held. Returns whether it may go on.
bool review_reservation_of(Cluster& cluster, Job& job);

plan::Closure closure_for(const Cluster& cluster, std::int64_t id, const Reservation& reservation);
// After a recovery or a reload: tells the planner of all.
void restore_reservations(Cluster& cluster);
Time next_reservation_end(const Cluster& cluster);
void review_reservations(Cluster& cluster);

// Event, for all of them or none. Jobs that run in them go on.
Result<void> on_cancel_reservations(Cluster& cluster, const policy::Caller& caller,
                                    const std::vector<std::string>& names, Time now);

}  // namespace rota::core
