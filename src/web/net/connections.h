// Connections: a thread for each, up to a limit in all and one for each address.
//
// At a limit, the peer that has kept the server waiting longest makes way for the new one. So
// stalled peers cannot lock others out.
#pragma once

#include <atomic>
#include <list>
#include <thread>

#include "model/time.h"
#include "web/net/exchange.h"

namespace rota::web {

// One thread calls all of these.
class Connections {
 public:
  Connections(Responder responder, std::size_t most)
      : responder_(std::move(responder)), most_(most) {}

  // For later connections. Null is plain HTTP.
  void use_tls(TlsContext context) { tls_ = std::move(context); }
  void accept_from(int listener);
  // Joins the threads that have ended.
  void tidy();

  // Ends the idle ones, and the others once they have their answers.
  void stop();
  void cut_all();
  // It must have returned true before this is destroyed.
  bool wait_for_all(Duration patience);

 private:
  struct Served {
    Served(wire::Descriptor socket, std::string address)
        : peer(std::move(socket), std::move(address)) {}

    Peer peer;
    std::thread thread;
    std::atomic<bool> ended = false;
    bool dismissed = false;
  };

  // For one more among those from `address`, or among all if that is empty.
  bool make_room(const std::string& address, std::size_t most);

  Responder responder_;
  std::size_t most_;
  TlsContext tls_;
  std::atomic<bool> stopping_ = false;
  std::list<Served> served_;
};

}  // namespace rota::web
