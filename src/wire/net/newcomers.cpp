#include "wire/net/newcomers.h"

#include <algorithm>

namespace rota::wire {

Subscription Newcomers::add(const std::string& host, Task evict) {
  if (table_->count >= most_) {
    const auto busiest = std::ranges::max_element(
        table_->by_host, {}, [](const auto& entry) { return entry.second.size(); });
    const Task evict_oldest = busiest->second.front();
    evict_oldest();
  }
  const auto source = table_->by_host.try_emplace(host).first;
  const auto place = source->second.insert(source->second.end(), std::move(evict));
  ++table_->count;
  return {table_.get(), [table = table_, source, place](void* /*unowned*/) {
            source->second.erase(place);
            if (source->second.empty()) table->by_host.erase(source);
            --table->count;
          }};
}

}  // namespace rota::wire
