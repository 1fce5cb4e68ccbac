// Asks the controller for the parts of its plan, and puts them together.
#pragma once

#include <optional>

#include "client/connection.h"
#include "model/plan_facts.h"

namespace rota::client {

struct PlanQuery {
  std::optional<Time> from;
  std::optional<Time> until;
  bool anonymous = false;
  // Without `until`: reach only as far as most jobs do, so that one long one squeezes no others.
  bool compact = false;
};

struct Plan {
  Interval range;
  PlanFacts facts;  // They may tell of more than the range.
};

Result<Plan> read_plan(Connection& cluster, const PlanQuery& query);

}  // namespace rota::client
