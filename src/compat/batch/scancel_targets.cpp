#include "compat/batch/scancel_targets.h"

#include <unistd.h>

#include <set>

#include "client/bidding.h"
#include "client/connection.h"
#include "model/text.h"

namespace rota::compat {
namespace {

// A script that cleans up names jobs that have just ended, and must not hit their namesakes.
constexpr Duration kStillMeant = std::chrono::days{1};

Result<std::set<JobId>> ids_within_reach(client::Connection& cluster, const JobFilter& filter) {
  const Result<RightsView> rights = cluster.call<RightsView>(wire::RightsRequest{});
  if (!rights) return pass_on(rights);
  const Result<std::vector<JobView>> views =
      cluster.list({.filter = filter,
                    .ended = true,
                    .ended_since = wall_clock() - kStillMeant,
                    .without_tasks = true});
  if (!views) return pass_on(views);
  std::set<JobId> ids;
  for (const JobView& view : *views) {
    if (rights->admin || view.job.owner.uid == UserId{::geteuid()}) ids.insert(view.job.id);
  }
  return ids;
}

}  // namespace

Result<std::map<JobId, std::string>> find_clusters_of_ids(
    const ScancelOptions& options, std::vector<client::KnownCluster> clusters) {
  if (const std::vector<std::string> away = client::drop_unreachable(clusters); !away.empty()) {
    return fail("{}; the job may be there, so give -M its cluster alone", away.front());
  }
  std::map<JobId, std::vector<std::string>> holders;
  for (const JobRef& ref : options.filter.refs) holders.try_emplace(ref.id);
  for (const StepRef& step : options.steps) holders.try_emplace(step.job.id);
  JobFilter filter;
  for (const auto& [id, names] : holders) filter.refs.push_back({id});
  for (const client::KnownCluster& cluster : clusters) {
    client::settle_on(cluster);
    const Result<std::set<JobId>> ids = client::Connection::open().and_then(
        [&filter](client::Connection connection) { return ids_within_reach(connection, filter); });
    if (!ids) return fail("{}: {}", cluster.name, ids.error().message);
    for (const JobId id : *ids) holders[id].push_back(cluster.name);
  }
  std::map<JobId, std::string> places;
  for (const auto& [id, names] : holders) {
    if (names.size() > 1) {
      return fail("there is a job {} on each of {}, so nothing was done; give -M one of them",
                  number(id), join(names, ", "));
    }
    places[id] = (names.empty() ? clusters.front().name : names.front());
  }
  return places;
}

}  // namespace rota::compat
