#include "provision/boot/downloads.h"

namespace rota::provision {

Downloads::Turn Downloads::begin(const std::string& machine) {
  std::unique_lock lock{mutex_};
  if (machines_.size() >= kMost || machines_.count(machine) >= kMostOfOneMachine) return nullptr;
  const auto place = machines_.insert(machine);
  lock.unlock();
  return {&*place, [this, place](const void* /*name*/) {
            const std::scoped_lock ending{mutex_};
            machines_.erase(place);
          }};
}

}  // namespace rota::provision
