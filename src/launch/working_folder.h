// Where the processes of a job start. Without shared files, that is each node's own scratch folder.
#pragma once

#include <string>

#include "model/job.h"

namespace rota::launch {

// `wanted` is the spec's folder, or the one that a step's client was in. `scratch` is the run's on
// this node. A job with shared files gets `wanted`.
std::string working_folder(const Job& job, const std::string& scratch, const std::string& wanted);

}  // namespace rota::launch
