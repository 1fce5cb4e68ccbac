// Who may do what to a job.
#pragma once

#include "model/job.h"

namespace rota::policy {

struct Caller {
  User user;
  bool admin = false;
};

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
