// How an answer says which cluster it is from.
#pragma once

#include <string>

#include "client/bidding.h"

namespace rota::cli {

// " It is on pantanal, so name it as `-M pantanal 5`." Empty if a command without --cluster would
// have gone there anyway.
std::string whereabouts(const client::Pick& pick, const Job& job);

// `object` is JSON, and gains the member `cluster`.
std::string with_cluster(std::string object, const client::KnownCluster& cluster);

}  // namespace rota::cli
