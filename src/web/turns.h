// Turns: bounds how many of something each user, and everybody together, may have at once.
#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>

#include "model/time.h"

namespace rota::web {

// All who have not signed in count as this one user.
inline constexpr auto kStrangers = static_cast<uid_t>(-1);

class Turns {
 public:
  Turns(std::size_t each, std::size_t all) : each_(each), all_(all) {}

  // The turn lasts while the pointer lives, which must not outlive this. Null if none comes free.
  std::shared_ptr<void> take(uid_t user, Duration patience = {}, std::size_t amount = 1);
  std::size_t taken() const;

 private:
  void give_back(uid_t user, std::size_t amount);

  std::size_t each_;
  std::size_t all_;
  mutable std::mutex mutex_;
  std::condition_variable freed_;
  std::map<uid_t, std::size_t> held_;
  std::size_t total_ = 0;
};

}  // namespace rota::web
