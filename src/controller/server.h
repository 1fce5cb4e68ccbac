// Server: the controller's main loop. Events, then the planner's pass, then one commit for all.
#pragma once

#include <optional>

#include "controller/agents.h"
#include "controller/allocator.h"
#include "controller/controller.h"
#include "controller/failover/pulse.h"
#include "controller/made_up_nodes.h"
#include "controller/read_ahead.h"

namespace rota::controller {

class Server {
 public:
  // What outlives a server, which starts afresh after the store has failed.
  struct Setting {
    wire::EventLoop& loop;
    const Options& options;
    store::Store& writer;
    store::Store& reader;
    Notifier& notifier;
    Enrolment* enrolment = nullptr;
    failover::Duty* duty = nullptr;
  };

  // `on_mended` is called when the store works again after a fault. This server is then useless.
  Server(const Setting& setting, Settings settings, Epoch epoch,
         std::function<void(Epoch)> on_mended);

  Result<void> start();
  void accept(wire::SecureChannel connection);
  const Settings& settings() const { return cluster_.settings; }

 private:
  void note_restore();
  void on_event();
  void schedule_turn();
  void turn();
  void tick();
  void commit();
  void on_stored(const Records& stored, Duration delay);
  Duration quiet_time() const;
  void set_timer();
  void prune_payloads();

  Setting setting_;
  core::Cluster cluster_;
  Journal journal_;
  State state_;
  Operations operations_{setting_.loop, state_};
  Listings listings_{setting_.loop, state_, [this] { schedule_turn(); }};
  SlowReads slow_reads_{setting_.loop, state_, [this] { schedule_turn(); }};
  FleetRelay fleet_{setting_.loop, state_};
  Calls calls_{state_, operations_, listings_, slow_reads_, fleet_};
  MadeUpNodes made_up_nodes_{cluster_, setting_.options};
  Allocator allocator_{setting_.loop};
  ReadAhead read_ahead_{setting_.loop, setting_.reader.path()};
  Agents agents_{state_, calls_, operations_, fleet_, [this] { on_event(); }};
  std::chrono::steady_clock::time_point last_event_ = std::chrono::steady_clock::now();
  bool turn_scheduled_ = false;
  std::shared_ptr<int> alive_ = std::make_shared<int>();  // A posted turn may outlive the server.
  wire::Subscription timer_;
  wire::Subscription prune_timer_;
  failover::Pulse pulse_{setting_.loop, state_, [this] { schedule_turn(); }};
};

}  // namespace rota::controller
