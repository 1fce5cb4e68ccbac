// Downloads: which machines are being sent a large file. Bounding them keeps threads free for the
// short requests, whose callers would give up behind a rack's downloads.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <set>
#include <string>

namespace rota::provision {

// Several threads may use it at once.
class Downloads {
 public:
  static constexpr std::size_t kMost = 64;
  // The second is for a machine that was reset, while its first download has yet to time out.
  static constexpr std::size_t kMostOfOneMachine = 2;

  // It lasts while a copy of it does, and must end before this object. Null if there is no room.
  using Turn = std::shared_ptr<const void>;
  Turn begin(const std::string& machine);

 private:
  std::mutex mutex_;
  std::multiset<std::string> machines_;
};

}  // namespace rota::provision
