// What a watcher is told: whether anything has changed, the latest changes of state, and the
// cluster in figures. It holds nothing that a listing does not show to everybody.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/views.h"

namespace rota {

struct JobNews {
  JobId id{};
  std::string label;
  JobState state{};
  UserId owner{};
  ROTA_FIELDS(id, label, state, owner)
};

struct NodeNews {
  std::string name;
  NodeState state{};
  ROTA_FIELDS(name, state)
};

struct JobCount {
  std::string queue;
  JobState state{};
  std::uint64_t count = 0;
  ROTA_FIELDS(queue, state, count)
};

struct NodeCount {
  NodeState state{};
  std::uint64_t count = 0;
  ROTA_FIELDS(state, count)
};

// A cluster's sums may not fit in Resources.
struct ResourceSum {
  std::int64_t cpus = 0;
  std::int64_t gpus = 0;
  Mebibytes memory = 0;
  ROTA_FIELDS(cpus, gpus, memory)
};

// Since the controller started. An array counts as its tasks.
struct ClusterCounters {
  Time since{};
  std::uint64_t submitted = 0;
  std::uint64_t started = 0;
  Duration waited{};            // By those that started, from being eligible.
  std::vector<JobCount> ended;  // By state alone.
  std::uint64_t promises_kept = 0;
  std::uint64_t promises_withdrawn = 0;
  ROTA_FIELDS(since, submitted, started, waited, ended, promises_kept, promises_withdrawn)
};

struct ClusterFigures {
  std::string cluster;
  std::vector<JobCount> jobs;  // Those that have not ended.
  std::vector<NodeCount> nodes;
  ResourceSum total;
  ResourceSum used;
  std::uint64_t reservations = 0;
  ClusterCounters counters;
  ROTA_FIELDS(cluster, jobs, nodes, total, used, reservations, counters)
};

// The three numbers are only to be compared for equality. Each changes when a controller starts.
struct ClusterNews {
  std::uint64_t revision = 0;  // Of jobs, nodes, the plan and reservations.
  std::uint64_t message_revision = 0;
  std::uint64_t cursor = 0;
  bool incomplete = false;    // More has changed since the cursor than the lists hold.
  std::vector<JobNews> jobs;  // Oldest first.
  std::vector<NodeNews> nodes;
  std::optional<ClusterFigures> figures;
  ROTA_FIELDS(revision, message_revision, cursor, incomplete, jobs, nodes, figures)
};

}  // namespace rota
