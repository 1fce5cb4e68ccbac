// Host lists: n[01-04,07],gpu1,rack[1-2]n[1-8].
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/result.h"

namespace rota {

// In the order written, without repeats. Refuses more than kMaxHostListNames before expanding.
Result<std::vector<std::string>> parse_host_list(std::string_view text);

// Keeps the order of `names`, so that parse_host_list gives them back.
std::string format_host_list(const std::vector<std::string>& names);

}  // namespace rota
