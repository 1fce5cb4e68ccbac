// Runs a piece of work on a user's files in a child that has become that user for good.
#pragma once

#include <functional>

#include "model/job.h"

namespace rota::node {

// The user can stop the child, and a file system can hang it, so it is killed after `patience`.
// With a `socket`, that time starts when its other end has closed. The child does `before` as
// root. The caller has one thread.
Result<void> as_owner(const User& owner, const std::function<Result<void>()>& work,
                      Duration patience, int socket = -1,
                      const std::function<Result<void>()>& before = {});

}  // namespace rota::node
