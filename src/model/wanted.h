// One member of a filter: the values that it wants.
#pragma once

#include <algorithm>
#include <vector>

namespace rota {

// An empty list wants all.
template <typename T>
bool admits(const std::vector<T>& wanted, const T& value) {
  return wanted.empty() || std::ranges::find(wanted, value) != wanted.end();
}

}  // namespace rota
