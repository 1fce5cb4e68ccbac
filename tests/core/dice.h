// Seeded chance for the property tests.
#pragma once

#include <chrono>
#include <random>
#include <vector>

namespace rota::core {

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  std::uint32_t roll(std::uint32_t least, std::uint32_t most) {
    return least + random_() % (most - least + 1);
  }
  bool one_in(std::uint32_t odds) { return roll(1, odds) == 1; }
  std::chrono::seconds seconds(std::uint32_t most) { return std::chrono::seconds{roll(1, most)}; }
  template <typename T>
  T pick(const std::vector<T>& items) {
    return items.at(random_() % items.size());
  }

 private:
  std::mt19937 random_;
};

}  // namespace rota::core
