// LocalDisplay: the X server that $DISPLAY names, as the end of a step's forwarded connections.
//
// The nodes get a throw-away cookie. A connection reaches the server only once it has shown that,
// and then with the user's real one, which so never leaves this host.
#pragma once

#include <map>

#include "launch/session/x11_protocol.h"
#include "launch/session/x11_relay.h"

namespace rota::cli {

class LocalDisplay {
 public:
  using Send = std::function<void(std::size_t node, launch::Forwarded)>;

  // Fails unless the server takes connections.
  static Result<LocalDisplay> open();

  const std::string& offered_cookie() const { return offered_; }
  // `send` is kept. Fails for a connection that is refused.
  Result<void> take(std::size_t node, const launch::Forwarded& part, const Send& send);
  void watch(os::PollSet& events, bool congested);

 private:
  struct Node {
    launch::X11Relay relay;
    std::map<std::uint32_t, std::string> unproven;  // What has come of their first messages.
    IndexSet decided;
  };

  Result<void> admit(Node& node, const launch::Forwarded& part);

  launch::DisplayName name_;
  std::string offered_;
  std::string real_;
  std::map<std::size_t, Node> nodes_;
};

}  // namespace rota::cli
