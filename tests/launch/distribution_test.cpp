#include "model/distribution.h"

#include <doctest/doctest.h>

#include "launch/placement.h"

namespace rota::launch {
namespace {

using Numbers = std::vector<std::uint32_t>;

TEST_CASE("ranks are dealt in blocks, in turn, or by planes") {
  StepLayout layout{.tasks = {3, 0, 1, 2}};
  CHECK(layout.rank_nodes() == Numbers{0, 0, 0, 2, 3, 3});
  CHECK(layout.ranks_on(3) == Numbers{4, 5});
  layout.plane = parse_distribution("cyclic:block").value();
  CHECK(layout.rank_nodes() == Numbers{0, 2, 3, 0, 3, 0});
  CHECK(layout.ranks_on(0) == Numbers{0, 3, 5});
  layout.plane = parse_distribution("plane=2").value();
  CHECK(layout.rank_nodes() == Numbers{0, 0, 2, 3, 3, 0});
  CHECK_FALSE(parse_distribution("plane=0"));
  CHECK_FALSE(parse_distribution("arbitrary"));
}

TEST_CASE("a cyclic step that is smaller than its job is spread evenly") {
  const std::vector<StepNode> nodes = {{"n1", 4, 4}, {"n2", 4, 4}};
  CHECK(place_step({.tasks = 4}, nodes).value() == Numbers{3, 1});
  CHECK(place_step({.tasks = 4, .plane = 1}, nodes).value() == Numbers{2, 2});
  CHECK(place_step({.tasks = 6, .plane = 2}, nodes).value() == Numbers{4, 2});
}

}  // namespace
}  // namespace rota::launch
