#include "sim/faults/faults.h"

#include <doctest/doctest.h>

#include "seeds.h"

namespace rota::sim {
namespace {

// The first violation in a few hundred seeds.
std::string first_violation(PlantedFault planted) {
  for (std::uint32_t seed = 1; seed <= 500; ++seed) {
    const Result<FaultTally> result = simulate_faults(seed, planted);
    if (result) continue;
    CHECK(simulate_faults(seed, planted).error().message == result.error().message);
    return result.error().message;
  }
  return {};
}

bool mentions(const std::string& text, const char* words) {
  return text.find(words) != std::string::npos;
}

}  // namespace

TEST_CASE(
    "under any faults no job is lost or doubled, no node overfilled, no promise broken "
    "unexplained") {
  FaultTally total;
  seeds("1-10000").for_each([&total](std::uint32_t seed) {
    const Result<FaultTally> result = simulate_faults(seed);
    if (!result) FAIL(compose("ROTA_SEEDS={} fails {}", seed, result.error().message));
    total.jobs += result->jobs;
    total.runs += result->runs;
    total.faults += result->faults;
    total.withdrawn_promises += result->withdrawn_promises;
  });
  MESSAGE(compose("{} jobs, {} runs on nodes, {} faults, {} promises withdrawn for a cause",
                  total.jobs, total.runs, total.faults, total.withdrawn_promises));
  CHECK(total.runs > 0);
}

TEST_CASE("a seed gives the same run every time") {
  CHECK(simulate_faults(7).value() == simulate_faults(7).value());
  CHECK_FALSE(simulate_faults(7).value() == simulate_faults(8).value());
}

TEST_CASE("the simulation catches faults that are planted, and the failing seed replays") {
  CHECK_FALSE(first_violation(PlantedFault::SendBeforeCommit).empty());
  CHECK(mentions(first_violation(PlantedFault::HideReboots), "started twice"));
  CHECK(mentions(first_violation(PlantedFault::IgnoreClockJumps), "runs twice at once"));
  CHECK(mentions(first_violation(PlantedFault::ForgetRequestKeys), "made two jobs"));
}

}  // namespace rota::sim
