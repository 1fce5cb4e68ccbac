// FleetRelay: passes the turns of an admin's command on to the hosts, and gathers their news. See
// wire/fleet_requests.h. Only the opening turn waits for the store, for its line in the audit log.
#pragma once

#include <map>
#include <string>

#include "controller/state.h"
#include "wire/node_messages.h"

namespace rota::controller {

class FleetRelay {
 public:
  FleetRelay(wire::EventLoop& loop, State& state) : loop_(loop), state_(state) {}

  Answer list_hosts(const Origin& origin) const;
  Answer take_turn(const Origin& origin, wire::FleetTurn turn);
  void on_news(const Session& session, wire::CommandNews news);
  void on_host_lost(const Session& session);

 private:
  struct Pending {
    ReturnAddress address;
    std::map<std::string, std::size_t> awaited;  // Each host's place in the report.
    std::size_t most_output = 0;
    wire::FleetReport report;
    wire::Subscription timer;
  };
  using Turns = std::map<std::uint64_t, Pending>;

  void send(const ReturnAddress& address, const wire::FleetTurn& turn);
  void take_news(Turns::iterator turn, const std::string& host, wire::FleetNews news);
  void answer(Turns::iterator turn);

  wire::EventLoop& loop_;
  State& state_;
  Turns turns_;
  std::uint64_t last_turn_ = 0;
  std::map<std::string, std::string> last_addresses_;  // Of hosts that left and are no nodes.
};

}  // namespace rota::controller
