// Demand: everything that decides where and when a job may run, with no choice left unstated.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/job_spec.h"
#include "model/timetable.h"

namespace rota::plan {

enum class ClosureId : std::int64_t {};  // From 1.
inline constexpr ClosureId kNoClosure{0};

struct Demand {
  // The planner takes the fewest nodes that will do.
  std::int32_t min_nodes = 1;
  std::int32_t max_nodes = 1;
  std::int32_t tasks = 1;  // At least one on each node.
  std::int32_t max_tasks_per_node = 1;
  bool spread = false;  // Deal the tasks out evenly, rather than fill one node after another.
  Resources per_task{.cpus = 1};
  Resources per_node;
  Sharing sharing = Sharing::PartNode;
  std::vector<std::vector<std::string>> features;
  std::vector<std::string> named_nodes;
  std::vector<std::string> excluded_nodes;
  std::vector<Counted> counters;

  Duration length{};  // Of the slot: the time limit, the kill grace and the cleanup.
  Time not_before = Time{-kNever.time_since_epoch()};
  // The slot lies within a window of each, but for its last `spill`.
  std::vector<std::shared_ptr<const Timetable>> windows;
  Duration spill{};
  ClosureId reservation = kNoClosure;  // It may use only that one's nodes.
  bool upkeep = false;                 // Maintenance does not keep it off a node.

  // What `task_count` tasks take on one node.
  Resources on_node(std::int32_t task_count) const;
  // How many tasks fit in `room`.
  std::int32_t tasks_in(const Resources& room) const;
  // The nearest start that `not_before` and `windows` allow: kNever or empty if there is none.
  Time first_start_from(Time time) const;
  std::optional<Time> last_start_until(Time time) const;
};

// The feature of the nodes on a network. No configured feature can have such a name.
inline std::string network_feature(const std::string& network) { return '%' + network; }

// A counter that stands for a rule rather than for something real. New places heed it, but a job
// that has a place keeps that when the rule tightens.
inline bool is_site_limit(const std::string& counter) { return counter.starts_with("%max_"); }

// Fills in what `shape` leaves open, as Slurm would. The time fields are left to the caller.
Demand make_demand(const Shape& shape, Mebibytes default_memory_per_cpu);

}  // namespace rota::plan
