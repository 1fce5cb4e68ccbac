#include <doctest/doctest.h>

#include <vector>

#include "provision/boot/downloads.h"

namespace rota::provision {
namespace {

TEST_CASE("a download past the limit has its turn when another ends") {
  Downloads downloads;
  std::vector<Downloads::Turn> turns;
  for (std::size_t machine = 0; machine < Downloads::kMost; ++machine) {
    turns.push_back(downloads.begin(std::to_string(machine)));
    REQUIRE(turns.back() != nullptr);
  }
  CHECK(downloads.begin("late") == nullptr);
  turns.pop_back();
  CHECK(downloads.begin("late") != nullptr);
}

}  // namespace
}  // namespace rota::provision
