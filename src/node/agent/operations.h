// Operations: runs the commands that the site has defined for `rota op`. The controller has checked
// the user's right. A key runs once: results are remembered for as long as a client may retry.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "node/agent/devices/node_devices.h"
#include "node/agent/errand.h"
#include "wire/node_messages.h"

namespace rota::node {

class Operations {
 public:
  using OnDone = std::function<void(const wire::OperationDone&)>;

  Operations(wire::EventLoop& loop, std::string node_name, NodeDevices& devices, OnDone on_done)
      : loop_(loop),
        node_name_(std::move(node_name)),
        devices_(devices),
        on_done_(std::move(on_done)) {}

  void run(const wire::RunOperation& order);

 private:
  // Users choose keys, so one user's key must not fetch another's output.
  using Key = std::pair<UserId, std::string>;

  Result<void> check_room(UserId user) const;
  void finish(const Key& key, wire::OperationResult result);

  wire::EventLoop& loop_;
  std::string node_name_;
  NodeDevices& devices_;
  OnDone on_done_;
  std::map<Key, std::unique_ptr<Errand>> running_;
  std::map<Key, wire::OperationResult> results_;
  std::deque<Key> oldest_first_;
  std::size_t result_bytes_ = 0;
  wire::Subscription forgetting_;
};

}  // namespace rota::node
