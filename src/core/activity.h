// Activity: what watchers are told of the cluster. None of it is stored, and none steers anything.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <variant>
#include <vector>

#include "core/cluster.h"
#include "model/cluster_news.h"

namespace rota::core {

inline constexpr std::size_t kNewsKept = 1000;

struct Activity {
  ClusterCounters counters;
  std::uint64_t revision = 0;
  std::uint64_t message_revision = 0;
  std::map<NodeId, Time> went_down;  // The last time that each did.

  // The rest is kept only once somebody has asked.
  bool watched = false;
  std::deque<std::variant<JobNews, NodeNews>> news;
  std::uint64_t news_count = 0;        // With those that have been dropped.
  std::vector<NodeState> node_states;  // By id, as they were last told.
};

// For a job or an array that has been submitted.
void note_submission(Cluster& cluster, const Job& job);
// For one that has just come into its state.
void note_state(Cluster& cluster, const Job& job);
void count_ended(Cluster& cluster, JobState state, std::uint64_t jobs);
void note_changes(Cluster& cluster, const Records& changes);

// The tasks of arrays that are not jobs yet count too. By queue.
std::map<std::string, std::uint64_t> waiting_jobs(const Cluster& cluster);
// Linear in the nodes and the running jobs. `epoch` sets this controller's numbers apart.
ClusterNews tell_news(Cluster& cluster, Epoch epoch, std::optional<std::uint64_t> since);
ClusterFigures figures_of(const Cluster& cluster);

}  // namespace rota::core
