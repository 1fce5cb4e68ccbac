// Operations: sends an admin-defined command to the nodes that a user holds, and gathers what they
// answer. Nothing is stored: a client that loses its answer asks again with the same key, and an
// agent that has seen the key repeats its result.
#pragma once

#include <map>
#include <set>
#include <string>

#include "controller/device_orders.h"
#include "controller/state.h"
#include "wire/node_messages.h"

namespace rota::controller {

class Operations {
 public:
  Operations(wire::EventLoop& loop, State& state) : loop_(loop), state_(state) {}

  Answer start(const Origin& origin, const wire::OperationRequest& request);
  void on_done(const Session& session, wire::OperationDone done);
  void on_host_lost(const std::string& host);

 private:
  using Targets = std::map<std::string, std::vector<RunKey>>;

  struct Pending {
    ReturnAddress address;
    std::set<std::string> awaited;
    wire::OperationReport report;
    wire::Subscription timer;
    DeviceOrders orders;  // For `rota device`.
  };

  Result<Targets> find_targets(const policy::Caller& caller,
                               const wire::OperationRequest& request) const;
  Answer start_device_order(const Origin& origin, const wire::OperationRequest& request);
  // Sends each node its order, all under one key.
  void send(const Origin& origin, const std::map<std::string, wire::RunOperation>& orders);
  void take_result(const std::string& key, wire::OperationResult result);
  void give_up(const std::string& key, const std::string& node, std::string_view why);

  wire::EventLoop& loop_;
  State& state_;
  std::map<std::string, Pending> pending_;
};

}  // namespace rota::controller
