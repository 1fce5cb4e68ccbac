#include "cli/cluster_text.h"

namespace rota::cli {

std::string whereabouts(const client::Pick& pick, const Job& job) {
  if (!pick.among_several && client::cluster_wish().names.empty()) return {};
  const Result<std::vector<client::KnownCluster>> usual = client::default_clusters();
  if (!pick.among_several && usual && usual->size() == 1 &&
      usual->front().name == pick.cluster.name) {
    return {};
  }
  return compose(" It is on {0}, so name it as `-M {0} {1}`.", pick.cluster.name, job_label(job));
}

// A cluster's name has no character that needs escaping.
std::string with_cluster(std::string object, const client::KnownCluster& cluster) {
  return object.insert(object.size() - 1, compose(R"(,"cluster":"{}")", cluster.name));
}

}  // namespace rota::cli
