// The whole environment of a command of `rota exec`, the same through an agent and through ssh.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rota::os {

inline constexpr std::string_view kStandardPath =
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

// NAME=VALUE. PATH is the standard one, after the folder of the running program if it lacks that.
std::vector<std::string> admin_environment(const std::string& host, const std::string& user,
                                           const std::string& home);

}  // namespace rota::os
