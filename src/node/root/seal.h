// What a sealed job needs beyond its root.
//
// Its pseudo-user's uid goes to another job afterwards, so nothing that outlives the job may belong
// to that uid where a later job could reach it. Only the bundle outlives it, and that lies in no
// job's root.
#pragma once

#include "node/bundle.h"
#include "node/fence.h"

namespace rota::node {

// Whether this node can give the run the root and the user that it asks for.
Result<void> check_isolation(const wire::Launch& launch, const FencePlan& plan);

// For good: no setuid programs, and no kernel keyrings, which belong to a uid and outlive
// processes.
Result<void> seal_process();

// Lets the pseudo-user write the streams and files(), which it cannot reach by their own paths.
Result<void> lend_bundle(const Bundle& bundle, const User& owner, const User& pseudo_user);
// For the child that stages out, once the job's processes are gone. It then sees only what the job
// saw, and has files() for its working folder.
Result<void> enter_for_stage_out(const Fence& fence, const Bundle& bundle);
// Once the run has ended, however it did.
Result<void> reclaim_bundle(const Bundle& bundle, const User& owner);

}  // namespace rota::node
