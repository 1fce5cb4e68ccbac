// PmiServer: answers one node's ranks in PMI-1 and PMI-2. It touches no socket.
//
// What ranks put reaches the other nodes at the next barrier, so a get never leaves the node.
#pragma once

#include <map>

#include "launch/mpi/exchange.h"
#include "launch/mpi/pmi_text.h"

namespace rota::launch::mpi {

class PmiServer {
 public:
  using Send = std::function<void(std::size_t local_rank, const std::string& bytes)>;

  PmiServer(const World& world, Exchange& exchange, Send send);

  void on_bytes(std::size_t local_rank, std::string_view bytes);
  // From another node on this machine.
  void set_node_attribute(const std::string& name, const std::string& value);

  // Whether this rank waits in a barrier that has come after MPICH exchanged its addresses.
  bool waits_after_start(std::size_t local_rank) const;
  // Lets it go on. It still counts as having entered.
  void release(std::size_t local_rank);

 private:
  struct Caller {
    std::size_t local_rank = 0;
    std::uint32_t rank = 0;
    PmiVersion version = PmiVersion::One;
    std::string input;
    std::optional<PmiMessage> spawn;  // Version 1 spreads this request over many lines.
    bool confused = false;
    bool in_barrier = false;
  };
  struct Waiting {
    Caller* caller = nullptr;
    PmiMessage request;
  };
  using Fields = decltype(PmiMessage::fields);

  void serve_first(Caller& caller, const PmiMessage& request);
  void serve_second(Caller& caller, const PmiMessage& request);
  void read_spawn(Caller& caller, const PmiMessage& line);
  void answer(const Caller& caller, Fields fields);
  void respond(const Caller& caller, const PmiMessage& request, Fields fields = {}, int code = 0);
  void respond_with(const Caller& caller, const PmiMessage& request, const std::string* value);
  void put(const std::string& key, const std::string& value);
  void put_node_attribute(const std::string& name, const std::string& value);
  void enter_barrier(Caller& caller, const PmiMessage& request);
  void leave_barrier(const Waiting& waiting);

  const World& world_;
  Exchange& exchange_;
  Send send_;
  std::vector<Caller> callers_;
  std::map<std::string, std::string> values_;
  std::vector<std::string> unshared_;  // Keys and values in turn.
  std::vector<Waiting> in_barrier_;
  bool has_addresses_ = false;
  std::map<std::string, std::string> job_attributes_;
  std::map<std::string, std::string> node_attributes_;
  std::multimap<std::string, Waiting> awaited_attributes_;
};

}  // namespace rota::launch::mpi
