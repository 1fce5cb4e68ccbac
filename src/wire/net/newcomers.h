// Newcomers: the connections to one listener that have not yet proved who they are.
//
// Their number is bounded. One too many pushes out the oldest from the host that has the most, so
// a stranger who floods or stalls displaces only itself.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <string>

#include "wire/net/event_loop.h"

namespace rota::wire {

class Newcomers {
 public:
  explicit Newcomers(std::size_t most = 256) : most_(most) {}

  // The connection counts until the result is dropped, which `evict` must bring about. The result
  // may outlive this object.
  [[nodiscard]] Subscription add(const std::string& host, Task evict);

 private:
  struct Table {
    std::map<std::string, std::list<Task>> by_host;  // Oldest first; no list is empty.
    std::size_t count = 0;
  };

  std::size_t most_;
  std::shared_ptr<Table> table_ = std::make_shared<Table>();
};

}  // namespace rota::wire
