#include "web/access/places.h"

#include <unistd.h>

#include <climits>
#include <cstdlib>

#include "client/locate.h"
#include "os/files.h"
#include "wire/private_file.h"

namespace rota::web {
namespace {

ServerPlace private_place(const std::string& folder) { return {folder, folder + "/socket"}; }

ServerPlace users_place(const std::string& personal, const client::KnownCluster& cluster) {
  return private_place(compose("{}/web-{}", personal, cluster.name));
}

ServerPlace clusters_place(const client::KnownCluster& cluster) {
  if (cluster.personal) return private_place(os::parent_path(cluster.socket) + "/web");
  const bool is_first = cluster.socket == client::kSystemSocket;
  const client::Installation installation{is_first ? "" : cluster.name};
  return {installation.state_directory() + "/web", installation.run_directory() + "/web.socket"};
}

}  // namespace

Result<client::KnownCluster> served_cluster() {
  const Result<std::string> one = client::chosen_socket();  // It refuses several.
  Result<std::vector<client::KnownCluster>> chosen = one ? client::chosen_clusters() : pass_on(one);
  if (!chosen) return pass_on(chosen);
  client::KnownCluster cluster = chosen->front();
  std::string real(PATH_MAX, '\0');
  if (cluster.personal && ::realpath(cluster.socket.c_str(), real.data()) != nullptr)
    cluster.socket = real.substr(0, real.find('\0'));
  return cluster;
}

Result<ServerPlace> make_server_place(const client::KnownCluster& cluster) {
  ServerPlace place = clusters_place(cluster);
  if (!cluster.personal && ::geteuid() != 0) {
    const Result<std::string> personal = client::make_personal_directory();
    if (!personal) return pass_on(personal);
    place = users_place(*personal, cluster);
  }
  return wire::make_private_folder(place.folder).map([&place] { return place; });
}

std::vector<std::string> sign_in_sockets(const client::KnownCluster& cluster) {
  std::vector<std::string> sockets;
  if (!cluster.personal && ::geteuid() != 0) {
    for (const std::string& personal : client::personal_directories())
      sockets.push_back(users_place(personal, cluster).sign_in_socket);
  }
  sockets.push_back(clusters_place(cluster).sign_in_socket);
  return sockets;
}

}  // namespace rota::web
