#include "compat/each_cluster.h"

#include <algorithm>

#include "client/bidding.h"
#include "compat/slurm_line.h"

namespace rota::compat {

int on_each_cluster(std::string_view program, const ClusterVisit& visit,
                    const std::function<bool()>& again) {
  Result<std::vector<client::KnownCluster>> clusters = client::chosen_clusters();
  if (!clusters) return report_as(program, clusters.error().message);
  const bool several = clusters->size() > 1;
  int status = 0;
  for (const std::string& line : client::drop_unreachable(*clusters)) {
    status = report_as(program, line);
  }
  do {
    for (const client::KnownCluster& cluster : *clusters) {
      client::settle_on(cluster);
      Result<client::Connection> connection = client::Connection::open();
      if (!connection) return report_as(program, connection.error().message);
      status = std::max(status, visit(*connection, cluster.name, several));
    }
  } while (status == 0 && again && again());
  return status;
}

}  // namespace rota::compat
