// Priority, the scheduler's type, and preemption.
#include <algorithm>
#include <cmath>
#include <limits>

#include "config/slurm/machine.h"
#include "model/text.h"

namespace rota::config::slurm {
namespace {

constexpr std::int64_t kMostWeight = 0xFFFF'FFFF;
constexpr std::int64_t kMostTier = 65'535;
constexpr double kMostPoints = 1'000'000;
constexpr Duration kUsualSpan = std::chrono::days{7};
constexpr double kLeastTierStep = 100;

struct Weight {
  const Setting* setting = nullptr;
  double points = 0;
};

struct Weights {
  Weight age;
  Weight size;
  Weight fair_share;
  Weight partition;
};

Weights take_weights(Record& cluster, Draft& draft) {
  const Setting* type = cluster.take("prioritytype");
  const bool counts = type == nullptr || has_word(type, "multifactor");
  const auto take = [&](std::string_view key) -> Weight {
    const Setting* setting = cluster.take(compose("priorityweight{}", key));
    const std::int64_t points = draft.number(setting, kMostWeight).value_or(0);
    if (counts && points > 0) return {setting, static_cast<double>(points)};
    draft.do_without(setting);
    return {};
  };
  if (has_word(type, "basic")) {
    draft.do_without(type);
  } else if (!counts) {
    draft.leave_out(type, "it is not multifactor, so its weights are not carried over either");
  }
  return {take("age"), take("jobsize"), take("fairshare"), take("partition")};
}

// Each partition's points in Slurm's scale. A tier outweighs all else, as far as points can.
std::vector<double> partition_points(std::vector<Partition>& partitions, const Weights& weights,
                                     bool normalised, Draft& draft) {
  std::set<std::int64_t> tiers;
  std::set<std::int64_t> factors;
  for (Partition& partition : partitions) {
    const auto take = [&](std::string_view key) {
      return draft.number(partition.record.take(key), kMostTier);
    };
    const auto both = take("priority");
    partition.tier = both.value_or(take("prioritytier").value_or(1));
    partition.factor = both.value_or(take("priorityjobfactor").value_or(1));
    tiers.insert(partition.tier);
    factors.insert(partition.factor);
  }
  if (partitions.empty()) return {};
  const double greatest = std::max(1.0, static_cast<double>(*factors.rbegin()));
  const double each =
      factors.size() == 1 ? 0 : weights.partition.points / (normalised ? greatest : 1);
  const double step = std::max(kLeastTierStep, weights.age.points + weights.size.points +
                                                   weights.fair_share.points + each * greatest + 1);
  const std::vector<std::int64_t> ranks{tiers.begin(), tiers.end()};
  std::vector<double> points;
  points.reserve(partitions.size());
  for (const Partition& partition : partitions) {
    const auto rank = std::ranges::lower_bound(ranks, partition.tier) - ranks.begin();
    points.push_back(static_cast<double>(rank) * step +
                     each * static_cast<double>(partition.factor));
  }
  return points;
}

// No weight is lost to rounding.
std::string whole_points(double points) {
  return std::to_string(std::lround(std::clamp(points, 1.0, kMostPoints)));
}

void put_age(const Weight& age, double scale, Record& cluster, Draft& draft) {
  const Setting* span = cluster.take("prioritymaxage");
  if (age.setting == nullptr) return draft.do_without(span);
  const Duration full =
      std::max<Duration>(draft.time(span).value_or(kUsualSpan), std::chrono::minutes{1});
  const double hours = std::chrono::duration<double, std::chrono::hours::period>{full}.count();
  draft.priority.put("age", whole_points(age.points * scale / hours),
                     "PriorityWeightAge over PriorityMaxAge, for each hour");
  draft.note_change(age.setting, "a job's points for age go on growing past PriorityMaxAge");
}

void put_size(const Weight& size, double scale, Record& cluster, Draft& draft) {
  const Setting* small = cluster.take("priorityfavorsmall");
  if (size.setting == nullptr) return draft.do_without(small);
  const std::string sign = draft.flag(small).value_or(false) ? "-" : "";
  draft.priority.put("size", sign + whole_points(size.points * scale), "PriorityWeightJobSize");
}

void put_fair_share(const Weight& share, double scale, Record& cluster, Draft& draft) {
  const Setting* decay = cluster.take("prioritydecayhalflife");
  if (share.setting == nullptr) return draft.do_without(decay);
  draft.priority.put("fair_share", whole_points(share.points * scale), "PriorityWeightFairshare");
  draft.note_change(share.setting,
                    "all users have equal shares, with no tree of accounts; favour some with "
                    "`users` or `groups` under [priority]");
  if (const auto half_life = draft.time(decay); half_life > Duration::zero()) {
    draft.priority.put("half_life", toml_duration(*half_life), "PriorityDecayHalfLife");
  } else {
    draft.leave_out(decay, "usage always decays; set a long half_life under [priority]");
  }
}

void import_scheduler(Record& cluster, bool has_priorities, Draft& draft) {
  const Setting* type = cluster.take("schedulertype");
  if (has_word(type, "builtin") && !has_priorities) {
    draft.planner.put("policy", toml_text("fifo"), "SchedulerType");
    draft.note_change(type, "jobs start in order, with no promises; remove `policy` to get them");
    return;
  }
  if (has_word(type, "backfill")) {
    draft.do_without(type);
  } else {
    draft.leave_out(type, "Rota backfills wherever that delays no job that is ahead");
  }
  if (!has_priorities) return;
  draft.note_default(
      "Priority", R"(it orders jobs, but never breaks a promise; for Slurm's strict order write )"
                  R"(policy = "priority" under [planner])");
}

bool can_be_preempted(const Setting* mode) {
  return has_word(mode, "requeue") || has_word(mode, "cancel") || has_word(mode, "suspend") ||
         has_word(mode, "checkpoint");
}

// All but what preemption by tiers carries over.
void account_for_modes(const Setting* type, const Setting* usual, std::vector<const Setting*> modes,
                       Draft& draft) {
  const bool by_tier = has_word(type, "partition_prio");
  const bool off = type == nullptr || has_word(type, "none");
  modes.push_back(usual);
  for (const Setting* mode : modes) {
    if (has_word(mode, "gang")) {
      draft.leave_out(mode, "jobs take no turns; time-shared ones run at once (see policy.md)");
    } else if (off) {
      draft.do_without(mode);
    } else if (!by_tier) {
      draft.leave_out(mode, "it goes with PreemptType");
    }
  }
  if (off) {
    draft.do_without(type);
  } else if (!by_tier) {
    draft.leave_out(type, "queues preempt queues; mark them `urgent` and `preemptible`");
  }
}

// The tiers of the partitions that have one node.
struct Rivals {
  std::int64_t highest = 0;
  std::int64_t lowest_victim = std::numeric_limits<std::int64_t>::max();
};

// False if the partition takes no part in preemption.
bool put_role(Partition& partition, bool may_yield, const std::vector<Rivals>& rivals,
              Draft& draft) {
  bool yields = false;
  bool preempts = false;
  for (const std::size_t node : partition.nodes) {
    yields = yields || (may_yield && rivals[node].highest > partition.tier);
    preempts = preempts || rivals[node].lowest_victim < partition.tier;
  }
  if (yields && preempts) {
    draft.note_change(partition.name,
                      "a queue cannot both preempt and be preempted, so this one's jobs preempt "
                      "none; add urgent = true for the reverse");
  } else if (preempts) {
    partition.table.put("urgent", "true", "PriorityTier");
  } else {
    partition.table.put("preemptible", yields ? "true" : "false", "PreemptMode");
  }
  return yields || preempts;
}

}  // namespace

void import_priority(std::vector<Partition>& partitions, Record& cluster, Draft& draft) {
  const Weights weights = take_weights(cluster, draft);
  const Setting* flags = cluster.find("priorityflags");
  const bool normalised = !has_word(flags, "no_normal_part") && !has_word(flags, "no_normal_all");
  const std::vector<double> points = partition_points(partitions, weights, normalised, draft);
  double most = std::max({weights.age.points, weights.size.points, weights.fair_share.points});
  for (const double each : points) most = std::max(most, each);
  const double scale = most > kMostPoints ? kMostPoints / most : 1;
  if (scale < 1) {
    draft.note_default("Priority", compose("all points are multiplied by {:.3g}, since a term may "
                                           "have a million at most",
                                           scale));
  }
  put_age(weights.age, scale, cluster, draft);
  put_size(weights.size, scale, cluster, draft);
  put_fair_share(weights.fair_share, scale, cluster, draft);
  for (std::size_t index = 0; index < partitions.size(); ++index) {
    if (points[index] > 0) {
      partitions[index].table.put("priority", whole_points(points[index] * scale),
                                  "PriorityTier and PriorityJobFactor");
    }
  }
  import_scheduler(cluster, most > 0, draft);
}

void import_preemption(std::vector<Partition>& partitions, const Machine& machine, Record& cluster,
                       Draft& draft) {
  const Setting* type = cluster.take("preempttype");
  const Setting* usual = cluster.take("preemptmode");
  std::vector<const Setting*> modes;
  modes.reserve(partitions.size());
  for (Partition& partition : partitions) {
    const Setting* own = partition.record.take("preemptmode");
    modes.push_back(own != nullptr ? own : usual);
  }
  account_for_modes(type, usual, modes, draft);
  if (!has_word(type, "partition_prio")) return;
  std::vector<Rivals> rivals(machine.names.size());
  for (std::size_t index = 0; index < partitions.size(); ++index) {
    const std::int64_t tier = partitions[index].tier;
    const bool may_yield = can_be_preempted(modes[index]);
    for (const std::size_t node : partitions[index].nodes) {
      rivals[node].highest = std::max(rivals[node].highest, tier);
      if (may_yield) rivals[node].lowest_victim = std::min(rivals[node].lowest_victim, tier);
    }
  }
  bool happens = false;
  for (std::size_t index = 0; index < partitions.size(); ++index) {
    happens = put_role(partitions[index], can_be_preempted(modes[index]), rivals, draft) || happens;
  }
  if (!happens) return draft.do_without(type);
  draft.note_change(type,
                    "only jobs that give --checkpoint are preempted, and those are requeued; jobs "
                    "in a preemptible queue get no promises (see preemption.md)");
}

}  // namespace rota::config::slurm
