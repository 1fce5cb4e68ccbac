// AdminCommand: one command of `rota exec` on this host, from its opening until it is forgotten.
// It runs as the agent's user. At most one part of its input waits here, and all of its output.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>

#include "node/agent/errand.h"
#include "wire/fleet_requests.h"

namespace rota::node {

class AdminCommand {
 public:
  using Tell = std::function<void(wire::CommandNews)>;

  // `variables` are the program's environment.
  AdminCommand(wire::EventLoop& loop, const wire::FleetOrder& opening,
               std::vector<std::string> variables, Tell tell);

  // It replaces an order that is still held, whose client has asked again.
  void advance(wire::CommandOrder order);
  // The held order's turn has ended with the controller that numbered it.
  void drop_order();

 private:
  struct Output {
    os::Descriptor pipe;
    wire::Subscription watch;
    std::string bytes;
  };

  Result<void> start();
  bool take_input(wire::FleetOrder& order);
  void feed();
  // False once the pipe is empty.
  bool read(Output& output);
  void finish(ErrandResult result);
  void serve_order();
  void answer();

  wire::EventLoop& loop_;
  std::vector<std::string> words_;
  Duration timeout_;
  std::vector<std::string> variables_;
  Tell tell_;

  os::Descriptor input_pipe_;
  wire::Subscription input_watch_;
  std::string input_;  // Taken, and from `input_written_` on not yet in the pipe.
  std::size_t input_written_ = 0;
  std::uint64_t input_taken_ = 0;
  bool input_closed_ = false;
  std::array<Output, 2> outputs_;

  std::unique_ptr<Errand> errand_;
  std::optional<wire::CommandEnd> end_;
  std::optional<wire::CommandOrder> held_;
  wire::Subscription hold_timer_;
};

}  // namespace rota::node
