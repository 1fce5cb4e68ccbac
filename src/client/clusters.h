// The clusters that this host reaches, and which of them a command is for.
//
// The first of these decides: --cluster; $ROTA_SOCKET, which every job has; $ROTA_CLUSTER;
// $ROTA_DIR; the user's default; the usual cluster, which client/locate.h finds. A process runs one
// command, so the choice is the process's.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/installed.h"

namespace rota::client {

struct KnownCluster {
  std::string name;
  std::string socket;
  bool personal = false;
};

KnownCluster usual_cluster();
// The usual one if it exists, the installed ones, and the user's personal ones that are up.
std::vector<KnownCluster> known_clusters();
// NAME, NAME,NAME..., or `any` or `all`. The failure lists the known names.
Result<std::vector<KnownCluster>> find_clusters(std::string_view names);

// What --cluster and --no-defaults have said.
struct ClusterWish {
  std::string names;
  bool no_defaults = false;
};
ClusterWish& cluster_wish();

// Where commands go without --cluster. There is at least one.
Result<std::vector<KnownCluster>> default_clusters();
// There is at least one. The default comes first if it is among them.
Result<std::vector<KnownCluster>> chosen_clusters();
// Ends the choice: from now on this is the only chosen one.
void settle_on(const KnownCluster& cluster);
// These two fail if several are chosen.
Result<std::string> chosen_socket();
// For admins' commands: the host's first cluster unless another installed one is chosen.
Result<Installation> chosen_installation();

// Gives the personal cluster in `directory` a name, and returns it. If `listed`, it is among the
// known ones while it is up, and gets a number if another has its name.
Result<std::string> name_personal_cluster(const std::string& directory, const std::string& name,
                                          bool listed);

}  // namespace rota::client
