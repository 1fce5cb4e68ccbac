// When runs must be dead, and nodes clean. A node that is not takes no work until it is.
#pragma once

#include "core/cluster.h"

namespace rota::core {

// Event: the clock was stepped forward, or messages were held back, by `lapse`. Time that passed
// only for the controller must not count toward declaring a run or a node dead.
void on_lapse(Cluster& cluster, Duration lapse);

// The job's nodes have just been told that it has `time_left`.
void wind_clock(Cluster& cluster, const Job& job, Duration time_left);
// They have just been told to stop it.
void expect_cleanup(Cluster& cluster, const Job& job);
void stop_clock(Cluster& cluster, JobId job);

Time next_cleanup_deadline(const Cluster& cluster);
void review_cleanups(Cluster& cluster);

}  // namespace rota::core
