// The Unix groups that a user is in. May wait for a directory server.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace rota::os {

// `main` is the group in the user's account, and is among them.
std::vector<gid_t> group_ids(const std::string& user, gid_t main);
std::vector<std::string> groups_of(const std::string& user, gid_t main);

}  // namespace rota::os
