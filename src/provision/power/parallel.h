// Waiting for many BMCs at once.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

namespace rota::provision {

// Calls `work` with each index below `count`, on at most `width` threads.
inline void for_each_bmc(std::size_t count, std::int32_t width,
                         const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> workers(std::min(count, static_cast<std::size_t>(width)));
  for (std::jthread& worker : workers) {
    worker = std::jthread{[&] {
      for (std::size_t index = next++; index < count; index = next++) work(index);
    }};
  }
}

}  // namespace rota::provision
