// RepeatCounter: how often each key has come in the minute that began with its first coming.
#pragma once

#include <chrono>
#include <deque>
#include <map>

namespace rota::controller {

template <typename Key>
class RepeatCounter {
 public:
  using Clock = std::chrono::steady_clock;

  // 1 for the first of a minute.
  std::size_t count(const Key& key, Clock::time_point now = Clock::now()) {
    for (; !minutes_.empty() && minutes_.front().first <= now; minutes_.pop_front()) {
      counts_.erase(minutes_.front().second);
    }
    const std::size_t count = ++counts_[key];
    if (count == 1) minutes_.emplace_back(now + std::chrono::minutes{1}, key);
    return count;
  }

 private:
  std::map<Key, std::size_t> counts_;
  std::deque<std::pair<Clock::time_point, Key>> minutes_;  // By their ends.
};

}  // namespace rota::controller
