// Gateway: the agent's Unix socket. It names each client as the kernel does, and passes its calls
// to the controller and the replies back, both unread.
//
// Each user has only a few calls at the controller at a time, and the rest wait here. So however
// many one user makes, another's call is behind no more than those few.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>

#include "node/agent/callers.h"
#include "node/agent/client_channel.h"
#include "node/agent/controller_link.h"
#include "wire/local_messages.h"

namespace rota::node {

class Gateway {
 public:
  // Takes the channel over.
  using OpenTunnel = std::function<void(wire::ChannelPtr, UserId, const wire::TunnelCall&)>;

  Gateway(wire::EventLoop& loop, ControllerLink& controller, std::optional<UserId> only_user,
          OpenTunnel open_tunnel)
      : loop_(loop),
        controller_(controller),
        only_user_(only_user),
        open_tunnel_(std::move(open_tunnel)),
        limits_(loop) {}

  void accept(const wire::ChannelPtr& connection, const wire::LocalPeer& peer);
  void on_reply(const wire::Reply& reply);
  void on_controller_back();
  void on_controller_lost();

 private:
  using CallId = std::uint64_t;
  struct Client {
    ClientChannelPtr channel;
    User user;
    UserId payer{};
    std::optional<CallId> call;
  };
  using ClientPtr = std::shared_ptr<Client>;
  struct PendingCall {
    ClientPtr client;
    std::optional<wire::Call> held;  // Not sent yet.
    std::size_t bytes = 0;  // Of its request, if it takes a turn; a wait for a job does not.
    wire::Subscription timer;
  };
  // One user's calls.
  struct Line {
    std::size_t calls = 0;
    std::set<CallId> held;
    std::size_t turns = 0;
    std::size_t bytes = 0;  // Of those that have a turn.
  };

  Result<wire::LocalCall> read_call(const Client& client, std::string_view frame);
  void on_frame(const ClientPtr& client, std::string_view frame);
  void forward(const ClientPtr& client, std::string request);
  void send_held(Line& line);
  void hang_up(Client& client);
  void finish(CallId id);
  void fail_call(CallId id);

  wire::EventLoop& loop_;
  ControllerLink& controller_;
  std::optional<UserId> only_user_;
  OpenTunnel open_tunnel_;
  Callers callers_;
  ClientLimits limits_;
  std::map<CallId, PendingCall> calls_;
  std::map<UserId, Line> lines_;
  CallId last_call_ = 0;
};

}  // namespace rota::node
