// The requests of those who watch the cluster: its plan, and what has changed.
#pragma once

#include "controller/slow_reads.h"

namespace rota::controller {

Answer answer_plan(State& state, SlowReads& reads, const Origin& origin,
                   const wire::PlanRequest& request);
Answer handle_call(State& state, const Origin& origin, const wire::NewsRequest& request);

}  // namespace rota::controller
