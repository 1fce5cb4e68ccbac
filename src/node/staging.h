// The supervisor's part in a job without shared files: it lays out the files that came with the
// launch, and puts what must go back into the run's bundle (node/bundle.h). The agent does the
// rest.
//
// Whatever a user named is touched only in a child that has become the job's owner.
#pragma once

#include <string>

#include "launch/task_start.h"
#include "wire/node_messages.h"

namespace rota::node {

class Fence;

// `spool` is the agent's, and `scratch` is the run's folder on this node. The first and the last
// call do nothing for a job with shared files; otherwise they wait for a child of their own.

// On every node, before anything of the user's runs. Takes the files out of the payload.
Result<void> stage_in(wire::Launch& launch, const std::string& spool, const std::string& scratch);

// The script's files on this node.
launch::StandardFiles staged_streams(const wire::Launch& launch, const std::string& spool,
                                     const std::string& scratch);

// Once the job's processes are gone, and before `scratch` is. A failure is for the job's note; its
// stderr has been told already.
Result<void> stage_out(const wire::Launch& launch, const std::string& spool,
                       const std::string& scratch, const Fence* fence = nullptr);

}  // namespace rota::node
