#include "web/children.h"

namespace rota::web {

Result<std::shared_ptr<Child>> Children::start(const Caller& caller, ChildOrder order) {
  using std::chrono::seconds;
  Turns& brief = order.files == FileUse::None ? brief_ : brief_with_files_;
  std::shared_ptr<void> turn =
      order.lasting ? lasting_.take(caller.uid, seconds{2}) : brief.take(caller.uid, seconds{20});
  if (!turn) return nullptr;
  // A page should soon hear of an outage, yet not of a restart.
  if (!order.lasting) order.environment.insert(order.environment.begin(), "ROTA_TIMEOUT=15s");
  order.environment.push_back("ROTA_SOCKET=" + socket_);
  Result<std::shared_ptr<Child>> child = Child::start(caller, order, std::move(turn));
  if (!child) return child;
  const std::scoped_lock lock{mutex_};
  std::erase_if(started_, [](const std::weak_ptr<Child>& old) { return old.expired(); });
  started_.push_back(*child);
  return child;
}

void Children::signal_all(int number) {
  const std::scoped_lock lock{mutex_};
  for (const std::weak_ptr<Child>& started : started_) {
    if (const std::shared_ptr<Child> child = started.lock()) child->signal(number);
  }
}

}  // namespace rota::web
