// Exchange: the MPI service's view of its step, and its side of the rounds that the hub completes.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "launch/mpi/notes.h"

namespace rota::launch::mpi {

// Who runs where. The nodes of a personal cluster are one machine, and an MPI must be told so: its
// ranks would otherwise claim the same names in shared memory, and look for a network.
struct World {
  // `identities` has one text for each node with tasks; equal ones are one machine.
  World(Setup given, const std::vector<std::string>& identities);

  std::uint32_t size() const { return static_cast<std::uint32_t>(rank_nodes.size()); }
  std::uint32_t machine_of(std::uint32_t rank) const { return node_machines[rank_nodes[rank]]; }
  std::uint32_t own_machine() const { return node_machines[setup.node]; }
  // The nodes with tasks on this machine, this one among them.
  std::vector<std::uint32_t> sibling_nodes() const;

  Setup setup;
  std::vector<std::uint32_t> rank_nodes;
  std::vector<std::uint32_t> own_ranks;      // Those on this node, rising.
  std::vector<std::uint32_t> node_machines;  // Numbered from 0. Valid for nodes with tasks.
  std::vector<std::string> machine_names;    // Each has its first node's.
  std::vector<std::uint32_t> first_nodes;    // Of each machine.
  std::vector<std::uint32_t> machine_ranks;  // Those on this machine, rising.
};

class Exchange {
 public:
  using Done = std::function<void(std::vector<std::string> parts)>;

  explicit Exchange(std::function<void(const std::string&)> send) : send_(std::move(send)) {}

  void tell(const Note& note);
  void gather(Contribution part, Done done);
  void on_gathered(Gathered gathered);
  // The step has no other node, so rounds need not wait for the hub.
  void work_alone() { alone_ = true; }

 private:
  struct Topic {
    std::deque<Done> waiting;
    std::vector<std::string> parts;
  };

  std::function<void(const std::string&)> send_;
  std::map<std::string, Topic> topics_;
  bool alone_ = false;
};

}  // namespace rota::launch::mpi
