// What libpmix is told of a step, and passes on to each rank: sizes, and who runs where.
#pragma once

#include "launch/mpi/exchange.h"
#include "launch/pmix/info_list.h"

namespace rota::launch::mpi {

// `folder` is for the ranks' temporary files. The server must have been started.
Result<InfoList> describe_step(const World& world, const std::string& folder);

}  // namespace rota::launch::mpi
