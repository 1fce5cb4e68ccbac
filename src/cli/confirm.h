// The question that a destructive command asks first.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/connection.h"
#include "client/option_parser.h"

namespace rota::cli {

client::Option yes_option(bool& yes);  // --yes and -y.

// The jobs that run on any of `nodes`.
Result<std::vector<JobView>> jobs_on(client::Connection& cluster,
                                     const std::vector<std::string>& nodes);

// Says "This will ACTION NODES." on stderr, lists the jobs that run there, and asks. `action` is
// such as "switch off". It fails unless the answer is yes, and when stdin is no terminal. With
// `yes` it says and asks nothing.
Result<void> confirm(client::Connection& cluster, std::string_view action,
                     const std::vector<std::string>& nodes, bool yes);

// The same for a caller that words it: `warning` is whole sentences, and `jobs` may be empty.
Result<void> confirm(std::string_view warning, const std::vector<JobView>& jobs, bool yes);

}  // namespace rota::cli
