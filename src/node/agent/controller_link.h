// ControllerLink: the agent's one connection to the controller, made again whenever it is lost.
// What is sent while there is none is dropped; the next Hello makes up for it.
#pragma once

#include <functional>
#include <string>

#include "wire/net/tls.h"
#include "wire/node_messages.h"

namespace rota::node {

class ControllerLink {
 public:
  struct Handlers {
    std::function<wire::Hello(const std::string& local_host)> make_hello;
    std::function<void(wire::ToAgent&)> on_message;  // Welcome first, on each connection.
    std::function<void()> on_loss;                   // After a Welcome.
  };

  // `address` is as in AgentOptions.
  ControllerLink(wire::EventLoop& loop, const wire::Credentials& credentials, std::string address,
                 Handlers handlers);

  void connect();
  void send(const wire::FromAgent& message);
  bool welcomed() const { return welcomed_; }
  // Of kind Unavailable, with the latest reason.
  Error absence() const;

 private:
  wire::Subscription dial(const std::string& address);
  void redial_soon(const std::string& address);
  void on_connected(Result<wire::SecureChannel> connection);
  void on_frame(std::string_view frame);
  void retry(const std::string& reason);

  wire::EventLoop& loop_;
  const wire::Credentials& credentials_;
  std::string address_;
  Handlers handlers_;
  wire::Subscription pending_;  // The attempt to connect, or the pause before one.
  wire::Subscription second_attempt_;
  wire::Subscription redial_timer_;
  wire::ChannelPtr channel_;
  bool welcomed_ = false;
  Epoch epoch_{};  // The highest seen.
  Duration pause_;
  std::string reason_;
};

}  // namespace rota::node
