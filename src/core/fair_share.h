// Fair share: a term of the priority that falls as a user's part of the recent usage rises.
//
// It belongs to the user, so it changes for all of their jobs at once, and at bounded cost.
#pragma once

#include "core/cluster.h"

namespace rota::core {

bool shares_fairly(const Settings& settings);
// In milliseconds of CPU time, as it has decayed by now, of each user who has any.
std::map<UserId, double> recent_usage(const Cluster& cluster);
// In points.
std::int64_t fair_share_of(const Cluster& cluster, UserId user);
void charge_user(Cluster& cluster, UserId user, Duration charge);
// Somebody's usage is changing, so the shares are soon made anew.
void note_usage(Cluster& cluster);
void review_fair_shares(Cluster& cluster);

}  // namespace rota::core
