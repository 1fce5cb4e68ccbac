#include "controller/identity.h"

#include <algorithm>

#include "model/limits.h"
#include "model/text.h"
#include "policy/isolation.h"

namespace rota::controller {
namespace {

bool speaks_for(const core::Cluster& cluster, const Session& session, UserId user) {
  if (policy::is_pseudo_user(cluster.settings, user)) return false;
  if (session.identity.admin || (session.identity.login && user != UserId{0})) return true;
  const auto is_owner = [&](JobId job) {
    const Job& record = cluster.jobs.at(job);
    return record.owner.uid == user && !record.spec->sealed;
  };
  return session.node && std::ranges::any_of(cluster.node(*session.node).jobs, is_owner);
}

}  // namespace

Result<policy::Caller> identify(const State& state, const Session& session, const wire::Call& call,
                                bool only_looks) {
  const User& user = call.caller;
  if (user.name.size() > kMaxNameBytes) return fail("the user's name is too long");
  policy::Caller caller{.user = user, .host = session.identity.name, .groups = call.groups};
  caller.user.accountless = false;
  if (state.only_user) {
    caller.admin = user.uid == *state.only_user;
    if (caller.admin) return caller;
    return fail(ErrorKind::Denied, "this is another user's personal cluster; use `rota up`");
  }
  caller.admin = session.identity.admin &&
                 policy::is_admin(state.cluster.settings.site.admins, user, call.groups);
  caller.vouched_for = speaks_for(state.cluster, session, user.uid);
  if (caller.vouched_for || only_looks) return caller;
  if (policy::is_pseudo_user(state.cluster.settings, user.uid)) {
    return fail(ErrorKind::Denied, "a sealed job can only start steps of its own, with `rota run`");
  }
  return fail(ErrorKind::Denied, "the host {} may not speak for {}; use {}", caller.host,
              printable(user.name), user.uid == UserId{0} ? "the head" : "a login host");
}

}  // namespace rota::controller
