// The requests of those who watch the cluster: its plan, and what has changed. Like listings, any
// host may make them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/cluster_news.h"

namespace rota::wire {

enum class PlanSubject : std::uint8_t {
  Present,  // Nodes, reservations, and where the running and planned jobs stand, at one moment.
  Names,    // Who and what `jobs` are. They are asked for apart, so that no answer takes long.
  Past,     // The runs that have ended.
};

// Answered by a PlanPart. client/plan_reader.h puts the parts together.
struct PlanRequest {
  PlanSubject subject{};
  Interval range;
  bool anonymous = false;  // Tell nothing of whose a job or a reservation is.
  std::vector<JobId> jobs;
  ROTA_FIELDS(subject, range, anonymous, jobs)
};

struct PlanPart {
  // Encoded PlanFacts (model/plan_facts.h), so that the past is encoded where it is read, off the
  // controller's loop.
  std::string facts;
  ROTA_FIELDS(facts)
};

// Answered at once by ClusterNews.
struct NewsRequest {
  std::optional<std::uint64_t> since;  // The `cursor` of the last answer. Empty asks for no list.
  bool figures = false;
  ROTA_FIELDS(since, figures)
};

}  // namespace rota::wire
