#include "policy/rights.h"

#include <algorithm>

namespace rota::policy {

bool is_admin(const std::vector<std::string>& admins, const User& user,
              const std::vector<std::string>& groups) {
  return user.uid == UserId{0} || std::ranges::any_of(admins, [&](const std::string& entry) {
           if (!entry.starts_with('@')) return entry == user.name;
           return std::ranges::find(groups, entry.substr(1)) != groups.end();
         });
}

Result<void> require_admin(const Caller& caller, std::string_view to_do) {
  if (caller.admin) return {};
  return fail(ErrorKind::Denied,
              "only an admin can {}, and only on a host with the admin role, such as the head",
              to_do);
}

Result<void> may_set_priority(bool admin, std::int32_t current, std::int32_t wanted) {
  if (admin || wanted <= current) return {};
  return fail(ErrorKind::Denied, "only an admin can raise a priority; use --priority {} or less",
              current);
}

bool may_see_requirements(const Caller& caller, const Job& job, bool public_jobs) {
  // The host that took a submission has seen it already.
  const bool believed = caller.vouched_for || caller.host == job.submit_node;
  return public_jobs || caller.admin || (believed && acts_as_owner(caller, job));
}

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
