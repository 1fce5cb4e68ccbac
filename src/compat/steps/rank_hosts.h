// srun's -w and $SLURM_HOSTFILE, where order and repeats count: they can name each rank's node.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/result.h"

namespace rota::compat {

// Host lists between commas or white space, each with an optional *COUNT.
Result<std::vector<std::string>> parse_rank_hosts(std::string_view text);
// The same, with # comments.
Result<std::vector<std::string>> read_rank_hosts(const std::string& path);
// In the order of their first appearance.
std::vector<std::string> distinct_hosts(const std::vector<std::string>& hosts);

}  // namespace rota::compat
