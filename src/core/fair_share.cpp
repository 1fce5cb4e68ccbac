#include "core/fair_share.h"

#include <cmath>

#include "core/books.h"
#include "core/plan_request.h"
#include "policy/priority.h"

namespace rota::core {
namespace {

// Between reviews: at least this, and so much more for each job, since a review may reorder all.
constexpr Duration kShareRest = std::chrono::seconds{1};
constexpr Duration kShareRestPerJob{1};
// While jobs merely go on running: at least this, and a thousandth of the half-life.
constexpr Duration kShareRestWhileRunning = std::chrono::minutes{1};
// Usage that has decayed to less than this no longer makes its user one of those who share.
constexpr double kForgottenUsage = 1;

double decayed(const Cluster& cluster, const Balance& balance) {
  const std::chrono::duration<double> age = cluster.now - std::min(cluster.now, balance.recent_at);
  return static_cast<double>(balance.recent.count()) *
         std::exp2(-(age / cluster.settings.priority.half_life));
}

}  // namespace

bool shares_fairly(const Settings& settings) {
  return settings.priority.fair_share != 0 && policy::weighs_site_terms(settings);
}

std::int64_t fair_share_of(const Cluster& cluster, UserId user) {
  const auto share = cluster.books->fair_shares.find(user);
  return share == cluster.books->fair_shares.end() ? cluster.settings.priority.fair_share
                                                   : share->second;
}

void charge_user(Cluster& cluster, UserId user, Duration charge) {
  if (!shares_fairly(cluster.settings)) return;
  Balance& balance = edit_balance(cluster, {}, user);
  balance.recent = Duration{std::llround(decayed(cluster, balance))} + charge;
  balance.recent_at = cluster.now;
  note_usage(cluster);
}

void note_usage(Cluster& cluster) {
  if (!shares_fairly(cluster.settings)) return;
  Books& books = *cluster.books;
  const Duration rest =
      kShareRest + kShareRestPerJob * static_cast<std::int64_t>(cluster.planner.job_count());
  books.shares_due = std::min(books.shares_due, books.shares_made + rest);
}

std::map<UserId, double> recent_usage(const Cluster& cluster) {
  std::map<UserId, double> usage;
  if (!shares_fairly(cluster.settings)) return usage;
  for (const auto& [id, balance] : cluster.balances.all()) {
    if (balance.project.empty()) usage[balance.user] = decayed(cluster, balance);
  }
  for (const auto& [id, run] : cluster.books->open) {
    usage[run.user] +=
        static_cast<double>(charge_for(run.millicpus, {run.start, cluster.now}, kAllTime).count());
  }
  std::erase_if(usage, [](const auto& entry) { return entry.second < kForgottenUsage; });
  return usage;
}

void review_fair_shares(Cluster& cluster) {
  Books& books = *cluster.books;
  const std::map<UserId, double> usage = recent_usage(cluster);
  double total = 0;
  for (const auto& entry : usage) total += entry.second;
  for (const auto& entry : std::exchange(books.fair_shares, {})) {
    if (!usage.contains(entry.first)) cluster.planner.set_boost(entry.first, 0);
  }
  for (const auto& [user, used] : usage) {
    const std::int64_t points =
        policy::fair_share_points(cluster.settings, used / total, usage.size());
    books.fair_shares[user] = points;
    cluster.planner.set_boost(user,
                              (points - cluster.settings.priority.fair_share) * kPriorityScale);
  }
  books.shares_made = cluster.now;
  // With nothing running all usage decays alike, which leaves the shares as they are.
  const bool moving = shares_fairly(cluster.settings) && !books.open.empty();
  const Duration rest =
      std::max(kShareRestWhileRunning, cluster.settings.priority.half_life / 1000);
  books.shares_due = moving ? cluster.now + rest : kNever;
}

}  // namespace rota::core
