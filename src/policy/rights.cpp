#include "policy/rights.h"

namespace rota::policy {

Result<void> may_control(const Caller& caller, const Job& job) {
  if (caller.admin || acts_as_owner(caller, job)) return {};
  return fail(ErrorKind::Denied, "job {} belongs to {}; ask its owner or an admin", job_label(job),
              job.owner.name);
}

Result<void> may_release(const Caller& caller, const Job& job) {
  if (caller.admin || job.hold != Hold::Admin) return {};
  return fail(ErrorKind::Denied, "job {} is held by an admin; ask one to release it",
              job_label(job));
}

}  // namespace rota::policy
