// Children: starts the server's children for one cluster, and bounds how many there are.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "web/child.h"
#include "web/turns.h"

namespace rota::web {

class Children {
 public:
  explicit Children(std::string socket) : socket_(std::move(socket)) {}

  // Null if the caller has too many, also after a wait.
  Result<std::shared_ptr<Child>> start(const Caller& caller, ChildOrder order);
  void signal_all(int number);
  std::size_t count() const {
    return brief_.taken() + brief_with_files_.taken() + lasting_.taken();
  }

 private:
  std::string socket_;
  Turns brief_{8, 64};
  Turns brief_with_files_{8, 64};
  Turns lasting_{32, 512};
  std::mutex mutex_;
  std::vector<std::weak_ptr<Child>> started_;
};

}  // namespace rota::web
