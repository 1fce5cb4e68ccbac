// Who may do what to a job.
#pragma once

#include "model/job.h"

namespace rota::policy {

struct Caller {
  User user;
  bool admin = false;
  std::string host;
  // False if that host may not speak for this user, who then sees only what anyone may.
  bool vouched_for = true;
  std::vector<std::string> groups;
};

// Whether the site's admins include a user with these groups. Root is always one.
bool is_admin(const std::vector<std::string>& admins, const User& user,
              const std::vector<std::string>& groups);
Result<void> require_admin(const Caller& caller, std::string_view to_do);
// `current` is the priority that the job has; a new job has 0.
Result<void> may_set_priority(bool admin, std::int32_t current, std::int32_t wanted);
bool may_see_requirements(const Caller& caller, const Job& job, bool public_jobs);

Result<void> may_control(const Caller& caller, const Job& job);
// An owner cannot lift an admin's hold.
Result<void> may_release(const Caller& caller, const Job& job);

// An admin who acts on their own job does so as its owner.
inline bool acts_as_owner(const Caller& caller, const Job& job) {
  return caller.user.uid == job.owner.uid;
}

inline PromiseCause cause_of_change(const Caller& caller, const Job& job) {
  return acts_as_owner(caller, job) ? PromiseCause::OwnerChange : PromiseCause::AdminChange;
}

}  // namespace rota::policy
