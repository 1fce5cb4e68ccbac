#include "web/turns.h"

namespace rota::web {

std::shared_ptr<void> Turns::take(uid_t user, Duration patience, std::size_t amount) {
  std::unique_lock lock{mutex_};
  const auto is_free = [&] {
    const auto found = held_.find(user);
    return amount <= all_ - total_ && amount <= each_ - (found == held_.end() ? 0 : found->second);
  };
  if (!freed_.wait_for(lock, patience, is_free)) return nullptr;
  held_[user] += amount;
  total_ += amount;
  return {this, [user, amount](Turns* turns) { turns->give_back(user, amount); }};
}

void Turns::give_back(uid_t user, std::size_t amount) {
  const std::scoped_lock lock{mutex_};
  held_[user] -= amount;
  if (held_[user] == 0) held_.erase(user);
  total_ -= amount;
  freed_.notify_all();
}

std::size_t Turns::taken() const {
  const std::scoped_lock lock{mutex_};
  return total_;
}

}  // namespace rota::web
