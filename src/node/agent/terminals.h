// Finding a user's least idle terminal on this host, and writing to it. All of it may wait for a
// directory server.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/ids.h"

namespace rota::node {

// The paths of each user's terminals, least idle first. They are those that utmp lists for the user
// and that the user owns. For a user with none, they are the user's own in /dev/pts.
std::map<UserId, std::vector<std::string>> find_terminals();

// Never waits for the terminal. False if it is not the user's, is closed by `mesg n`, or takes no
// output now.
bool write_to_terminal(const std::string& path, UserId user, std::string_view text);

}  // namespace rota::node
