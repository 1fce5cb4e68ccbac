// AdminCommands: this host's side of wire/fleet_requests.h. The controller has checked the right.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "node/agent/admin_command.h"

namespace rota::node {

class AdminCommands {
 public:
  AdminCommands(wire::EventLoop& loop, std::string host_name, AdminCommand::Tell tell)
      : loop_(loop), host_name_(std::move(host_name)), tell_(std::move(tell)) {}

  void obey(wire::CommandOrder order);
  void on_controller_lost();

 private:
  struct Entry {
    std::unique_ptr<AdminCommand> command;
    wire::Subscription lease;
  };

  Result<void> open(const wire::FleetOrder& order);

  wire::EventLoop& loop_;
  std::string host_name_;
  AdminCommand::Tell tell_;
  std::vector<std::string> variables_;  // Found when the first command is opened.
  std::map<std::string, Entry> commands_;
};

}  // namespace rota::node
