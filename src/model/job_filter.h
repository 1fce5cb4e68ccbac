// Which jobs a filter selects.
#pragma once

#include "model/views.h"

namespace rota {

// An array's id covers its tasks, and a ref that names tasks also covers the array's own record.
bool covers(const JobRef& ref, const Job& job);

bool matches(const JobFilter& filter, const Job& job, UserId caller);
// By name, user and queue alone.
bool matches_attributes(const JobFilter& filter, const Job& job, UserId caller);
bool matches_state(const JobFilter& filter, JobState state);

}  // namespace rota
