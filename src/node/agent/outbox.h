// Outbox: gets the bundles of this node's runs (node/bundle.h) to the hosts that they were
// submitted from. It only decides when; a courier process (node/courier.h) carries each round.
//
// All that matters is on the disk, so a new agent goes on where a killed one stopped.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "wire/net/channel.h"
#include "wire/node_messages.h"

namespace rota::node {

class Outbox {
 public:
  struct Setup {
    std::string spool;
    std::function<wire::ChannelPtr(const std::string& host)> open_stream;
    std::function<bool(RunKey)> in_spool;  // A run that is not has ended.
    std::function<bool()> controller_present;
  };
  // `note` is empty if all has arrived, and else says where the files wait and why.
  using Release = std::function<void(const std::string& note)>;

  Outbox(wire::EventLoop& loop, Setup setup);

  // Before the runs are recovered.
  void recover();
  void on_launch(const wire::Launch& launch);
  // For a run whose processes are gone. Calls back once its end may be reported: at once if it has
  // no bundle, else when that has arrived or is taking too long.
  void hold_end(RunKey run, Release release);

 private:
  class Shipment;

  void add(RunKey run);

  wire::EventLoop& loop_;
  Setup setup_;
  std::map<RunKey, std::shared_ptr<Shipment>> shipments_;
  std::size_t couriers_ = 0;
};

}  // namespace rota::node
