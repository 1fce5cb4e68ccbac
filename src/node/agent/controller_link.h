// ControllerLink: the agent's one connection to the controller, made again whenever it is lost.
// What is sent while there is none is dropped; the next Hello makes up for it.
//
// Of several controllers only the active one listens, so all are dialled at once. If the one in use
// falls silent, the others are dialled while it is kept, in case it is only slow.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>
#include <vector>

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

  // `address` is as in AgentOptions. In a file, the lines after the first are kept up to date with
  // the cluster's other controllers.
  ControllerLink(wire::EventLoop& loop, const wire::Credentials& credentials, std::string address,
                 Handlers handlers);

  void connect();
  void send(const wire::FromAgent& message);
  bool welcomed() const { return welcomed_; }
  // Of kind Unavailable, with the latest reason.
  Error absence() const;

 private:
  void dial_all();
  void stop_dialling();
  void on_connected(const std::string& address, Result<wire::SecureChannel> connection);
  void on_frame(std::string_view frame);
  void on_welcome(const wire::Welcome& welcome);
  void learn(const std::vector<std::string>& controllers);
  void watch_silence();
  void leave();
  void retry(const std::string& reason);

  wire::EventLoop& loop_;
  const wire::Credentials& credentials_;
  std::string source_;
  Handlers handlers_;
  std::vector<std::string> addresses_;
  std::string current_;  // The one that `channel_` leads to.
  std::map<std::string, std::array<wire::Subscription, 2>> attempts_;
  wire::Subscription dial_timer_;
  wire::Subscription silence_timer_;
  std::chrono::steady_clock::time_point last_heard_;
  wire::ChannelPtr channel_;
  bool welcomed_ = false;
  Epoch epoch_{};  // The highest seen.
  Duration pause_;
  Duration return_spread_{};  // Zero for a host that people wait on, and in a small cluster.
  std::string reason_;
};

}  // namespace rota::node
