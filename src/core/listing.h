// Listings of jobs, in the order of ids and in parts of bounded cost.
//
// Each part shows one instant, and the cluster goes on between parts. So a job that exists
// throughout is listed exactly once, in the state that it had when its part was made. An array's
// task may be in the array's `waiting_tasks` and have a view in a later part, which the reader
// drops.
#pragma once

#include <optional>
#include <vector>

#include "core/cluster.h"
#include "model/views.h"

namespace rota::core {

inline constexpr std::size_t kViewsPerPart = 200;  // More only for named tasks that are unborn.

struct ListingRange {
  JobId after{};
  std::optional<JobId> through;
  Time began{};         // When the listing's first part was made.
  JobId ended_after{};  // These two narrow the ended jobs to the query's `newest`.
  std::size_t most_ended = SIZE_MAX;
};

struct ListingPart {
  std::vector<JobView> views;
  std::size_t ended = 0;         // How many ended jobs they show.
  std::optional<JobId> reached;  // The next part starts after this. Empty for the last.
};

// `stored` are the store's matches in the range, by id. No job may have been forgotten since they
// were read.
ListingPart list_part(Cluster& cluster, const JobQuery& query, UserId caller,
                      const ListingRange& range, const std::vector<Job>& stored, Time now);

}  // namespace rota::core
