#include "web/turns.h"

namespace rota::web {

std::shared_ptr<void> Turns::take(uid_t user, Duration patience) {
  std::unique_lock lock{mutex_};
  const auto is_free = [&] {
    const auto found = held_.find(user);
    return total_ < all_ && (found == held_.end() || found->second < each_);
  };
  if (!freed_.wait_for(lock, patience, is_free)) return nullptr;
  ++held_[user];
  ++total_;
  return {this, [user](Turns* turns) { turns->give_back(user); }};
}

void Turns::give_back(uid_t user) {
  const std::scoped_lock lock{mutex_};
  if (--held_[user] == 0) held_.erase(user);
  --total_;
  freed_.notify_all();
}

std::size_t Turns::taken() const {
  const std::scoped_lock lock{mutex_};
  return total_;
}

}  // namespace rota::web
