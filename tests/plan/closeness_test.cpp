#include <doctest/doctest.h>

#include <random>

#include "model/host_list.h"
#include "model/topology.h"
#include "plan/test_planner.h"

namespace rota::plan {
namespace {

std::vector<std::string> hosts(std::string_view list) { return parse_host_list(list).value(); }

PlannerSettings wired(Topology topology) {
  return {.topology = std::make_shared<const Topology>(std::move(topology))};
}

// Two rows of two racks of four nodes.
PlannerSettings racks() {
  return wired({.switches = {{"a", hosts("n[1-4]"), {}},
                             {"b", hosts("n[5-8]"), {}},
                             {"c", hosts("n[9-12]"), {}},
                             {"d", hosts("n[13-16]"), {}},
                             {"ac", {}, {"a", "c"}},
                             {"bd", {}, {"b", "d"}},
                             {"top", {}, {"ac", "bd"}}}});
}

std::string nodes_of(const TestPlanner& site, JobId job) {
  std::vector<std::string> names;
  for (const NodeShare& share : site.shares.at(job)) {
    names.push_back(compose("n{}", number(share.node) + 1));
  }
  return format_host_list(names);
}

std::string run_on(TestPlanner& site, std::uint32_t count) {
  return nodes_of(site, site.submit(whole_nodes(count), 1h));
}

TEST_CASE("a job goes under the fullest switch that has room for it") {
  TestPlanner site{equal_nodes(16, 1), racks()};
  CHECK(run_on(site, 3) == "n[1-3]");
  CHECK(run_on(site, 2) == "n[9-10]");
  CHECK(run_on(site, 4) == "n[5-8]");
  CHECK(run_on(site, 2) == "n[11-12]");
  CHECK(run_on(site, 5) == "n[4,13-16]");  // Apart, since waiting for better would delay it.
}

TEST_CASE("a job wider than a switch stays under the next one up") {
  TestPlanner site{equal_nodes(16, 1), racks()};
  CHECK(run_on(site, 1) == "n1");
  CHECK(run_on(site, 8) == "n[5-8,13-16]");
  CHECK(run_on(site, 5) == "n[2,9-12]");
}

TEST_CASE("unlike nodes of one job are chosen together") {
  std::vector<PlanNode> nodes = equal_nodes(16, 1);
  nodes[13].features = {"rare"};
  TestPlanner site{nodes, racks()};
  Request request = request_for(whole_nodes(3), 1h);
  request.demand.named_nodes = {"n14"};
  CHECK(nodes_of(site, site.submit(request)) == "n[13-15]");
}

TEST_CASE("nodes that the site left out are taken last") {
  TestPlanner site{equal_nodes(6, 1), wired({.switches = {{"a", hosts("n[4-9]"), {}}}})};
  CHECK(run_on(site, 2) == "n[4-5]");
  CHECK(run_on(site, 2) == "n[1,6]");
}

TEST_CASE("in a torus a job gets a block, also across the edge") {
  TestPlanner square{equal_nodes(64, 1), wired({.torus = {{8, 8}, hosts("n[1-64]")}})};
  CHECK(run_on(square, 4) == "n[1-2,9-10]");

  TestPlanner ring{equal_nodes(8, 1), wired({.torus = {{8}, hosts("n[1-8]")}})};
  for (const std::size_t down : {2, 4, 6}) ring.set_up(down, false);
  CHECK(run_on(ring, 3) == "n[1,7-8]");
}

TEST_CASE("a job of hundreds of nodes in a torus leaves out the farthest") {
  TestPlanner ring{equal_nodes(400, 1), wired({.torus = {{400}, hosts("n[1-400]")}})};
  CHECK(run_on(ring, 301) == "n[1-151,251-400]");
}

TEST_CASE("a topology changes no job's start and no promise") {
  for (std::uint32_t seed = 1; seed <= 20; ++seed) {
    CAPTURE(seed);
    std::mt19937 random{seed};
    std::vector<PlanNode> nodes = equal_nodes(18, 4);
    for (PlanNode& node : nodes) node.resources.cpus += 4 * static_cast<int>(random() % 2);
    TestPlanner plain{nodes};
    TestPlanner close{nodes,
                      seed % 2 == 0 ? racks() : wired({.torus = {{4, 4}, hosts("n[1-16]")}})};
    std::vector<JobId> live;
    for (int step = 0; step < 60; ++step) {
      const auto width = static_cast<std::uint32_t>(1 + (random() % 7));
      const Shape shape =
          random() % 2 == 0 ? whole_nodes(width) : Shape{.min_nodes = width, .max_nodes = width};
      const Duration limit = 1h * (1 + (random() % 5));
      live.push_back(plain.submit(shape, limit));
      close.submit(shape, limit);
      if (const auto ends = live.begin() + static_cast<std::ptrdiff_t>(random() % live.size());
          plain.runs(*ends)) {
        plain.end(*ends, plain.now + 1s);
        close.end(*ends, close.now + 1s);
        live.erase(ends);
      }
      for (const JobId job : live) {
        REQUIRE(plain.runs(job) == close.runs(job));
        REQUIRE(plain.standing(job).promise == close.standing(job).promise);
      }
    }
  }
}

}  // namespace
}  // namespace rota::plan
