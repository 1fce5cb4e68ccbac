// PmixServer: libpmix's server for one machine's ranks, joined to the others through the hub.
//
// Of nodes that are one machine, only the first has one: what ranks say of their shared memory
// never leaves a server.
//
// A process has at most one. libpmix calls from a thread of its own; every call is queued, and
// acted on in the thread that calls watch().
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "launch/mpi/exchange.h"
#include "os/poll_set.h"

namespace rota::launch::mpi {

class PmixServer {
 public:
  static Result<std::unique_ptr<PmixServer>> start(const World& world, Exchange& exchange);
  PmixServer(const PmixServer&) = delete;
  PmixServer& operator=(const PmixServer&) = delete;
  // Removes what the ranks left in shared memory, and their temporary files.
  ~PmixServer();

  // On 127.0.0.1.
  std::uint16_t port() const { return port_; }
  // Call this before each wait.
  void watch(os::PollSet& events);
  void on_letter(Letter letter);
  // libpmix stops counting on a rank that has crashed, and would hang the next program in its
  // place.
  void expect_all_ranks();

 private:
  friend struct Upcalls;
  using Fetched = std::function<void(std::optional<std::string>)>;

  PmixServer(const World& world, Exchange& exchange) : world_(world), exchange_(exchange) {}
  Result<void> make_folder();
  Result<void> start_library();
  Result<void> register_ranks();
  Result<void> learn_port();
  // From any thread.
  void post(std::function<void()> work);
  void fence(std::vector<std::uint32_t> ranks, std::string bytes,
             std::function<void(std::string)> done);
  void fetch(std::uint32_t rank, Fetched done);
  void leave(std::uint32_t rank, std::function<void()> done);
  std::uint32_t server_of(std::uint32_t rank) const;

  const World& world_;
  Exchange& exchange_;
  std::string folder_;
  bool started_ = false;
  std::uint16_t port_ = 0;
  os::Descriptor bell_;
  std::mutex mutex_;
  std::vector<std::function<void()>> posted_;
  std::multimap<std::uint32_t, Fetched> fetching_;  // By rank.
  std::vector<std::function<void()>> leaving_;
};

}  // namespace rota::launch::mpi
