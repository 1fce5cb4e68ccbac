// Relay: joins the tasks that call on the step's PMIx port to libpmix, which listens on its own.
//
// The tasks learn their port before there is a server, so that none is started in vain. Any user of
// the host can call; only those who name the step's secret namespace get further.
#pragma once

#include <functional>
#include <list>
#include <string>

#include "os/poll_set.h"

namespace rota::launch::mpi {

class Relay {
 public:
  // `server_port` is asked for each caller that knows the secret. With none, the caller waits.
  Relay(int listener, std::string secret, std::function<std::optional<std::uint16_t>()> server_port)
      : listener_(listener), secret_(std::move(secret)), server_port_(std::move(server_port)) {}

  // Call this before each wait.
  void watch(os::PollSet& events);

 private:
  struct End {
    os::Descriptor socket;
    std::string unsent;  // To this end.
  };
  struct Link {
    End caller;
    End server;
    bool known = false;
    bool closed = false;
  };

  void accept();
  void watch_end(os::PollSet& events, Link& link, End& end, End& other);
  void read(Link& link, const End& from, End& to);
  void introduce(Link& link);

  int listener_;
  std::string secret_;
  std::function<std::optional<std::uint16_t>()> server_port_;
  std::list<Link> links_;
};

}  // namespace rota::launch::mpi
