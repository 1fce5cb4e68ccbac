// Who a request runs as. The account is looked up each time, so a change to it counts at once.
#pragma once

#include "web/access/tokens.h"
#include "web/child.h"

namespace rota::web {

// Denied if this server may not act for that user, or the account is gone or has expired.
Result<Caller> find_caller(uid_t uid);
// Also if the number has gone to somebody else.
Result<Caller> find_caller(const Token& token);
// For requests with no token: never root, unless only root can reach the cluster.
Caller stranger(bool personal_cluster);

}  // namespace rota::web
