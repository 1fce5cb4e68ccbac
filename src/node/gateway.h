// Gateway: the agent's Unix socket. It names each client as the kernel does, and passes its calls
// to the controller and the replies back, both unread.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "node/controller_link.h"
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
        open_tunnel_(std::move(open_tunnel)) {}

  void accept(wire::ChannelPtr channel, const wire::LocalPeer& peer);
  void on_reply(const wire::Reply& reply);
  void on_controller_back();
  void on_controller_lost();

 private:
  using CallId = std::uint64_t;
  struct Client {
    wire::ChannelPtr channel;
    User user;
    std::optional<CallId> call;
  };
  using ClientPtr = std::shared_ptr<Client>;
  struct PendingCall {
    ClientPtr client;
    std::optional<wire::Call> held;  // Not sent yet, because the controller is away.
    wire::Subscription timer;
  };
  struct CachedName {
    std::string name;
    std::chrono::steady_clock::time_point expires;
  };

  const std::string& user_name(UserId uid);
  void on_frame(const ClientPtr& client, std::string_view frame);
  void forward(const ClientPtr& client, std::string request);
  void hang_up(Client& client);
  void fail_call(CallId id);

  wire::EventLoop& loop_;
  ControllerLink& controller_;
  std::optional<UserId> only_user_;
  OpenTunnel open_tunnel_;
  std::map<CallId, PendingCall> calls_;
  CallId last_call_ = 0;
  std::map<UserId, CachedName> names_;
};

}  // namespace rota::node
