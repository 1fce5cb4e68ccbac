// Which ended jobs a query selects. The store and the controller's memory must agree on it.
#pragma once

#include "model/job_filter.h"

namespace rota {

// Whatever the query's `newest`.
bool matches_ended(const JobQuery& query, const Job& job, UserId caller);

}  // namespace rota
