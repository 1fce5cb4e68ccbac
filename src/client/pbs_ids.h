// Job ids as PBS writes them: 7, 7.server, 7.server@server, 7[], 7[3].server, 7[1-4].
#pragma once

#include <string>
#include <string_view>

#include "model/job_ref.h"

namespace rota::client {

struct PbsId {
  JobRef job;          // 7[] is the whole array, as 7 is.
  std::string server;  // Empty if the id names none.
};

Result<PbsId> split_pbs_id(std::string_view text);

// Whether `server` can mean the cluster `name`. Listings cut a server's name short, and people add
// a domain or a port, but the name of another cluster of this host means that one.
bool is_pbs_server(std::string_view server, std::string_view name);

}  // namespace rota::client
