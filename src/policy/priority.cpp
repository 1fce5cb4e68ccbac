#include "policy/priority.h"

#include <algorithm>
#include <cmath>

#include "policy/queues.h"

namespace rota::policy {
namespace {

// Above what the site's other terms can add up to, but for age.
constexpr std::int64_t kUrgentPoints = 10'000'000;

std::int64_t points_for(const std::vector<Points>& table, const std::string& name) {
  const auto entry = std::ranges::find(table, name, &Points::name);
  return entry == table.end() ? 0 : entry->points;
}

}  // namespace

std::vector<PriorityTerm> standing_terms(const Settings& settings, const Job& job, double size) {
  std::vector<PriorityTerm> terms;
  const auto add = [&terms](const char* name, const std::string& source, std::int64_t points) {
    if (points != 0) terms.push_back({name, source, points});
  };
  const QueueSettings* queue = find_queue(settings, job.spec->queue);
  if (queue != nullptr && queue->urgent) add("urgent", queue->name, kUrgentPoints);
  add("job", {}, job.spec->priority);
  if (!weighs_site_terms(settings)) return terms;

  const PrioritySettings& weights = settings.priority;
  if (queue != nullptr) add("queue", queue->name, queue->priority);
  add("user", job.owner.name, points_for(weights.users, job.owner.name));
  const Points* best = nullptr;
  for (const Points& group : weights.groups) {
    const bool better = best == nullptr || group.points > best->points;
    if (better && is_meant(settings, group.name, owner_of(job))) best = &group;
  }
  if (best != nullptr) add("group", best->name, best->points);
  if (!weights.applications.empty()) {
    const std::string application = application_of(*job.spec);
    add("application", application, points_for(weights.applications, application));
  }
  add("size", {}, std::llround(weights.size * size));
  return terms;
}

std::int64_t fair_share_points(const Settings& settings, double usage, std::size_t users) {
  // Half of the points at an equal share, and a quarter at twice that.
  return std::llround(settings.priority.fair_share *
                      std::exp2(-usage * static_cast<double>(users)));
}

}  // namespace rota::policy
