#include "launch/mpi/door.h"

#include <doctest/doctest.h>

#include <algorithm>

namespace rota::launch::mpi {
namespace {

class NoContainment : public Containment {
 public:
  Result<pid_t> fork_inside() override { return fail("this test starts nothing"); }
  Result<void> enter() override { return {}; }
  void signal_groups(const std::vector<pid_t>& /*leaders*/, int /*signal*/) override {}
};

// Of a step with one task here, and more on the other node than any machine has CPUs.
bool is_told_to_yield(bool one_machine) {
  const JobSite site{.launch = {.node_names = {"n1", "n2"}}, .one_machine = one_machine};
  NoContainment containment;
  Start order;
  order.layout.tasks = {1, 100'000};
  order.mpi.pmix = true;
  Door door{site, containment, order, [](const MpiNote&) {}};
  const Payload context;
  TaskPlan plan{.owner = site.job().owner, .context = context};
  REQUIRE(door.admit(0, plan));
  return std::ranges::count(plan.variables, "OMPI_MCA_mpi_yield_when_idle=1") == 1;
}

TEST_CASE("other nodes' ranks make CPUs short only where the nodes are one machine") {
  CHECK(is_told_to_yield(true));
  CHECK_FALSE(is_told_to_yield(false));
}

}  // namespace
}  // namespace rota::launch::mpi
