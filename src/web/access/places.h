// Where a cluster's web server keeps its tokens, and where its sign-in socket is.
//
//   a personal cluster's              its folder/web, for both
//   root's, of an installed cluster   /var/lib/rota/web and /run/rota/web.socket
//   a user's own, of one              the personal folder/web-NAME, for both
#pragma once

#include <string>
#include <vector>

#include "client/clusters.h"

namespace rota::web {

struct ServerPlace {
  std::string folder;
  std::string sign_in_socket;
};

// The one that this command is for, with a socket path that has no links.
Result<client::KnownCluster> served_cluster();
// Makes the folder.
Result<ServerPlace> make_server_place(const client::KnownCluster& cluster);
// Those that may serve this user: the user's own first.
std::vector<std::string> sign_in_sockets(const client::KnownCluster& cluster);

}  // namespace rota::web
