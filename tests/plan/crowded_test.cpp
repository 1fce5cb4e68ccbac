// Clusters with so many lanes that the search looks at only some of them.
#include <doctest/doctest.h>

#include <queue>
#include <random>

#include "plan/test_planner.h"

namespace rota::plan {
namespace {

constexpr std::size_t kCrowdedNodes = 120;
constexpr Resources kCrowdedNode{.cpus = 8, .gpus = 2, .memory = 8192};

Shape mixed_shape(std::mt19937& random) {
  const auto up_to = [&random](std::uint32_t most) {
    return 1 + static_cast<std::uint32_t>(random() % most);
  };
  switch (up_to(16)) {
    case 1: return whole_nodes(up_to(12));
    case 2: return {.tasks = up_to(40), .memory_per_cpu = 512};
    case 3: return {.min_nodes = 6, .max_nodes = 6, .memory_per_cpu = 512};
    case 4: return {.memory_per_node = 1024, .gpus_per_node = 1};
    case 5: return {.memory_per_node = 1024 * up_to(6)};
    default: return {.cpus_per_task = up_to(4), .memory_per_cpu = 1024};
  }
}

// Runs jobs that end early, and counts for itself what each node holds.
class CrowdedRun {
 public:
  explicit CrowdedRun(unsigned seed) : random_(seed) {}

  void submit(int count) {
    for (int i = 0; i < count; ++i) {
      const Duration limit = std::chrono::minutes{10 + random_() % 600};
      const JobId job = plan_.submit(mixed_shape(random_), limit, random_() % 50);
      limits_[job] = limit;
      promises_[job] = plan_.promise(job);
      take_starts();
    }
  }

  // Returns the share of the CPUs that was in use while many jobs waited.
  double drain() {
    double used = 0;
    double offered = 0;
    while (!ends_.empty() || !promises_.empty()) {
      Duration next = plan_.planner.next_deadline().time_since_epoch();
      if (!ends_.empty()) next = std::min(next, ends_.top().first);
      if (promises_.size() > 2 * kCrowdedNodes) {
        used += static_cast<double>((next - plan_.now).count() * busy_cpus_);
        offered +=
            static_cast<double>((next - plan_.now).count()) * kCrowdedNodes * kCrowdedNode.cpus;
      }
      plan_.now = next;
      for (; !ends_.empty() && ends_.top().first == next; ends_.pop()) end(ends_.top().second);
      plan_.replan();
      take_starts();
    }
    REQUIRE(plan_.causes.empty());
    return used / offered;
  }

 private:
  using End = std::pair<Duration, JobId>;

  void take_starts() {
    for (auto& [job, shares] : std::exchange(plan_.shares, {})) {
      REQUIRE(plan_.now <= promises_.extract(job).mapped());
      for (const NodeShare& share : shares) {
        Resources& held = held_[share.node];
        held = held + share.resources;
        REQUIRE(held.fits_in(kCrowdedNode));
        busy_cpus_ += share.resources.cpus;
      }
      ends_.emplace(plan_.now + limits_.at(job) * static_cast<int>(1 + random_() % 9) / 10, job);
      running_[job] = std::move(shares);
    }
  }

  void end(JobId job) {
    const auto shares = running_.extract(job);
    for (const NodeShare& share : shares.mapped()) {
      held_[share.node] = held_[share.node] - share.resources;
      busy_cpus_ -= share.resources.cpus;
    }
    plan_.planner.remove(job);
  }

  std::mt19937 random_;
  TestPlanner plan_{{kCrowdedNodes, PlanNode{.resources = kCrowdedNode}}};
  std::map<JobId, Duration> limits_;
  std::map<JobId, Duration> promises_;  // Of the waiting jobs.
  std::map<JobId, std::vector<NodeShare>> running_;
  std::map<NodeId, Resources> held_;
  std::int64_t busy_cpus_ = 0;
  std::priority_queue<End, std::vector<End>, std::greater<>> ends_;
};

}  // namespace

TEST_CASE("a crowded cluster keeps every promise, overfills no node, and stays busy") {
  CrowdedRun run{1};
  run.submit(900);
  CHECK(run.drain() > 0.8);
}

TEST_CASE("small jobs fill the gaps on a crowded cluster before they wait") {
  TestPlanner plan{equal_nodes(kCrowdedNodes, 4)};
  for (std::size_t i = 0; i < kCrowdedNodes; ++i) plan.submit(cpus(3), 10h);
  for (std::size_t i = 0; i < kCrowdedNodes; ++i) REQUIRE(plan.runs(plan.submit(cpus(1), 1h)));
  for (std::size_t i = 0; i < kCrowdedNodes; ++i) {
    REQUIRE(plan.expected(plan.submit(cpus(1), 2h)) == 1h);
  }
  CHECK(plan.expected(plan.submit(cpus(1), 2h)) == 3h);
}

TEST_CASE("a job with a task on each of many nodes shares them") {
  TestPlanner plan{equal_nodes(kCrowdedNodes, 4)};
  const Shape everywhere{.min_nodes = kCrowdedNodes, .max_nodes = kCrowdedNodes};
  for (int i = 0; i < 4; ++i) REQUIRE(plan.runs(plan.submit(everywhere, 1h)));
  CHECK(plan.expected(plan.submit(everywhere, 1h)) == 1h);
}

TEST_CASE("all jobs that fit start, though one pass starts only some") {
  TestPlanner plan{equal_nodes(kCrowdedNodes, 4)};
  const JobId blocker = plan.submit(whole_nodes(kCrowdedNodes), 10h);
  for (std::size_t i = 0; i < 4 * kCrowdedNodes; ++i) plan.submit(cpus(1), 1h);
  plan.end(blocker, 1min);
  CHECK(plan.planner.idle_cpus() == 0);
}

}  // namespace rota::plan
