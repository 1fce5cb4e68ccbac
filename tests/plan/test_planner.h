// A planner with a clock, for tests that read like a schedule.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "plan/planner.h"

namespace rota::plan {

using namespace std::chrono_literals;

inline Shape whole_nodes(std::uint32_t count) {
  return {.min_nodes = count, .max_nodes = count, .sharing = Sharing::Exclusive};
}

inline Shape cpus(std::uint32_t count) { return {.cpus_per_task = count}; }

inline Request request_for(const Shape& shape, Duration limit, std::uint32_t user = 0) {
  Request request{.user = UserId{user}, .limit = limit, .demand = make_demand(shape, 0)};
  request.demand.length = limit;
  return request;
}

class TestPlanner {
 public:
  // Nodes n1, n2, ... Promises have no launch margin, so that the figures are round.
  explicit TestPlanner(const std::vector<PlanNode>& nodes, PlannerSettings settings = {})
      : planner(without_margin(std::move(settings))), nodes_(nodes) {
    for (std::uint32_t i = 0; i < nodes_.size(); ++i) {
      nodes_[i].id = NodeId{i};
      nodes_[i].name = "n" + std::to_string(i + 1);
      planner.set_node(nodes_[i], PromiseCause::NodeFailed);
    }
  }

  JobId submit(Request request) {
    request.job = last_ = successor(last_);
    request.eligible = Time{now};
    planner.add(std::move(request), Time{now});
    replan();
    return last_;
  }
  JobId submit(const Shape& shape, Duration limit, std::uint32_t user = 0) {
    return submit(request_for(shape, limit, user));
  }

  void end(JobId job, Duration at) {
    now = at;
    planner.remove(job);
    replan();
  }

  void set_up(std::size_t number_in_name, bool up) {
    PlanNode& node = nodes_.at(number_in_name - 1);
    node.up = up;
    planner.set_node(node, PromiseCause::NodeFailed);
    replan();
  }

  void replan() {
    while (planner.next_deadline() <= Time{now}) planner.replan(Time{now});
    const Notices notices = planner.take_notices();
    for (const PromiseNotice& notice : notices.promises) {
      if (notice.cause) causes[notice.job] = *notice.cause;
    }
    for (const StartNotice& notice : notices.starts) shares[notice.job] = notice.shares;
  }

  Standing standing(JobId job) const { return planner.standing(job).value(); }
  bool runs(JobId job) const { return standing(job).stage == Stage::Running; }
  Duration expected(JobId job) const { return standing(job).expected.value().time_since_epoch(); }
  Duration promise(JobId job) const { return standing(job).promise.value().time_since_epoch(); }
  // "n1:4 n2:2": the tasks on each node.
  std::string placement(JobId job) const {
    std::string text;
    for (const NodeShare& share : shares.at(job)) {
      text += compose("{}n{}:{}", text.empty() ? "" : " ", number(share.node) + 1, share.tasks);
    }
    return text;
  }

  Planner planner;
  Duration now{};
  std::map<JobId, std::vector<NodeShare>> shares;
  std::map<JobId, PromiseCause> causes;

 private:
  static PlannerSettings without_margin(PlannerSettings settings) {
    settings.launch_margin = {};
    return settings;
  }

  std::vector<PlanNode> nodes_;
  JobId last_{};
};

inline std::vector<PlanNode> equal_nodes(std::size_t count, std::int32_t cpu_count) {
  return {count, PlanNode{.resources = {.cpus = cpu_count, .memory = 1024}}};
}

}  // namespace rota::plan
