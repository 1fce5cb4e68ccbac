#include "model/topology.h"

#include <doctest/doctest.h>

#include "config/config.h"

namespace rota::config {
namespace {

TEST_CASE("switches and a torus are read") {
  const Result<Settings> tree = parse_settings(
      "[switches.top]\nswitches = \"r[1-2]\"\n[switches.r1]\nnodes = \"n[1-2]\"\n"
      "[switches.r2]\nnodes = [\"n3\"]\n",
      "rota.toml");
  REQUIRE(tree);
  CHECK(tree->planner.topology->switches.at(0).switches == std::vector<std::string>{"r1", "r2"});
  const Result<Settings> torus =
      parse_settings("[torus]\nshape = [2, 3]\nnodes = \"n[1-6]\"\n[planner]\nslack = 0\n", "f");
  REQUIRE(torus);
  CHECK(torus->planner.topology->torus.shape == std::vector{2, 3});
}

TEST_CASE("wiring that cannot be is refused with its line") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"[switches.a]\nnodes = 'n1'\n[switches.b]\nnodes = 'n1'", "f:3: n1 hangs from both a and b"},
      {"[switches.a]\nswitches = 'b'", "f:1: there is no [switches.b]"},
      {"[switches.a]", "f:1: nothing hangs from a"},
      {"[switches.a]\nswitches = 'b'\n[switches.b]\nswitches = 'a'", "f:1: a is below itself"},
      {"[switches.c]\nnodes = 'n1'\n[switches.a]\nswitches = 'a,c'", "f:1: c is more than 16"},
      {"[torus]\nshape = [2, 2]\nnodes = 'n[1-3]'", "f:1: the torus has 4 places but 3"},
      {"[torus]\nshape = '4x4'", "f:2: shape: write a list"},
      {"[torus]\nshape = [2000, 2000]", "f:2: shape: a torus has at most"},
      {"[torus]\nshape = [1]", "f:1: [torus] needs two lines"},
      {"[switches.a]\nnodes = 'n1'\n[torus]\nshape = [1]\nnodes = 'n1'", "f:3: the file describes"},
  };
  for (const auto& [text, start] : cases) {
    const Result<Settings> settings = parse_settings(text, "f");
    REQUIRE(!settings);
    CHECK(settings.error().message.substr(0, start.size()) == start);
  }
}

}  // namespace
}  // namespace rota::config
