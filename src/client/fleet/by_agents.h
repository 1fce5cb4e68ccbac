// ByAgents: the client's side of wire/fleet_requests.h.
//
// Hosts that have taken equally much input share a turn. One whose last turn brought nothing is
// quiet, and is asked only now and then while others are lively, so it does not set their pace.
#pragma once

#include <span>
#include <vector>

#include "client/fleet/fleet_run.h"
#include "os/poll_set.h"

namespace rota::client {

class ByAgents {
 public:
  ByAgents(Connection& cluster, FleetRun& run) : cluster_(cluster), run_(run) {}

  // Runs nothing. A host that is away gets an error of kind Unavailable, and is not asked again.
  Result<void> open(std::vector<HostOutcome>& outcomes);
  bool personal() const { return personal_; }
  // Fills in the other outcomes.
  void run();

 private:
  struct Host {
    HostOutcome* outcome = nullptr;
    std::uint64_t input_taken = 0;
    bool input_closed = false;
    bool ended = false;
    bool quiet = false;
    bool done = false;
    std::optional<os::Instant> away_since;
  };
  using Group = std::span<Host* const>;

  Result<wire::FleetReport> ask(const wire::FleetOrder& order, Group hosts);
  Result<void> round(const std::vector<Host*>& hosts, bool may_wait);
  Result<void> advance(Group hosts, bool may_wait);
  void take_news(Host& host, wire::FleetNews news);
  void take_end(Host& host, wire::FleetNews news);
  void take_error(Host& host, Error error) const;
  template <typename Wanted>
  std::vector<Host*> hosts_that(Wanted wanted);

  Connection& cluster_;
  FleetRun& run_;
  std::string key_ = random_key();
  std::vector<Host> hosts_;
  bool personal_ = false;
};

}  // namespace rota::client
