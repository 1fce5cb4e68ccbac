// A personal cluster whose nodes come from another scheduler's allocations.
//
// A node's agent names its allocation and that one's end. The rest is told by surveys, each of
// which is the whole truth, so none of it is stored. It is the cluster that retires an idle
// allocation, and so no job starts on one that is about to be given back.
#pragma once

#include <map>
#include <string>

#include "core/cluster.h"
#include "model/allocation.h"

namespace rota::core {

struct Loan {
  Time last_used{};  // Or when its last node came.
  std::uint32_t nodes_seen = 0;
  bool used = false;
  bool retired = false;
};

struct Borrowing {
  AllocationOffer offer;
  bool offer_seen = false;                  // Its nodes are those of a real allocation.
  std::unique_ptr<plan::Planner> specimen;  // Has the offer's nodes, and never a job.
  std::map<std::string, Loan> loans;
  std::string outlook;
  Time next_refit{};
};

// Before recover().
void begin_borrowing(Cluster& cluster, AllocationOffer offer);
inline bool renews_allocations(const Cluster& cluster) {
  return cluster.borrowing && cluster.borrowing->offer.renewed;
}

// Whose nodes say what a job may ask for.
inline const plan::Planner& yardstick(const Cluster& cluster) {
  return renews_allocations(cluster) ? *cluster.borrowing->specimen : cluster.planner;
}

// Event.
AllocationNeeds on_survey(Cluster& cluster, const AllocationSurvey& survey, Time now);

// A job starts on the node.
void note_use(Cluster& cluster, const Node& node);
bool is_retired(const Cluster& cluster, const Node& node);

}  // namespace rota::core
