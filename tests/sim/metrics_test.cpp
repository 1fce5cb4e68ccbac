#include "sim/metrics.h"

#include <doctest/doctest.h>

namespace rota::sim {
namespace {

using namespace std::chrono_literals;

std::vector<TraceJob> three_jobs() {
  return {{.submit = Time{100s}, .runtime = 100s, .nodes = 4},
          {.submit = Time{150s}, .runtime = 1s, .nodes = 1},
          {.submit = Time{190s}, .runtime = 99s, .nodes = 1}};
}

TEST_CASE("the figures follow their definitions") {
  const Metrics metrics = measure(three_jobs(),
                                  {{Time{100s}, Time{100s}, Time{100s}},
                                   {Time{200s}, Time{260s}, Time{170s}},
                                   {Time{201s}, Time{200s}, Time{190s}}},
                                  4);
  CHECK(metrics.mean_wait.count() == doctest::Approx(61.0 / 3));
  CHECK(metrics.max_wait == 50s);
  CHECK(metrics.mean_bounded_slowdown == doctest::Approx((1 + 51.0 / 10 + 110.0 / 99) / 3));
  CHECK(metrics.utilization == doctest::Approx(500.0 / 800));
  CHECK(metrics.promised_at_submit == 2);
  CHECK(metrics.mean_promised_wait == 40s);
  CHECK(metrics.broken_promises == 1);
}

TEST_CASE("a policy that promises nothing has no mean promised wait") {
  const Metrics metrics = measure(three_jobs(), {{Time{100s}}, {Time{200s}}, {Time{200s}}}, 4);
  CHECK_FALSE(metrics.mean_promised_wait);
  CHECK(metrics.promised_at_submit == 0);
}

}  // namespace
}  // namespace rota::sim
