// Teller: puts the controller's lines on users' terminals. The work is an errand, one at a time, so
// that no terminal or directory server can hold up the agent.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "node/agent/errand.h"
#include "wire/message_requests.h"

namespace rota::node {

class Teller {
 public:
  // With `only_user`, every line is for that user alone.
  Teller(wire::EventLoop& loop, std::string admins_file, std::optional<UserId> only_user)
      : loop_(loop), admins_file_(std::move(admins_file)), only_user_(only_user) {}

  void tell(wire::TellUser line);

 private:
  void start_errand();
  void write_waiting() const;
  bool is_for(const wire::TellUser& line, UserId user) const;

  wire::EventLoop& loop_;
  std::string admins_file_;
  std::optional<UserId> only_user_;
  std::vector<wire::TellUser> waiting_;
  std::unique_ptr<Errand> errand_;
};

}  // namespace rota::node
