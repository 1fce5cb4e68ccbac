#include "model/history_filter.h"

#include <algorithm>

namespace rota {

bool matches_ended(const JobQuery& query, const Job& job, UserId caller) {
  const auto names_it = [&job](const JobRef& ref) {
    return (ref.tasks || ref.id == job.id) && covers(ref, job);
  };
  if (job.task && query.without_tasks && std::ranges::none_of(query.filter.refs, names_it)) {
    return false;
  }
  return (!query.ended_since || job.end.value_or(job.submitted) >= *query.ended_since) &&
         job.submitted <= query.submitted_until.value_or(kNever) &&
         matches(query.filter, job, caller);
}

}  // namespace rota
