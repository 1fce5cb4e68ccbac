// Topology: how the site says that its nodes are wired.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rota {

// [switches.NAME]. Switches form trees: a node or a switch hangs from at most one.
struct Switch {
  std::string name;
  std::vector<std::string> nodes;
  std::vector<std::string> switches;
};

// [torus]. The nodes fill it in order, with the last dimension changing fastest.
struct Torus {
  std::vector<std::int32_t> shape;
  std::vector<std::string> nodes;
};

// It has switches or a torus, never both.
struct Topology {
  std::vector<Switch> switches;
  Torus torus;
};

}  // namespace rota
