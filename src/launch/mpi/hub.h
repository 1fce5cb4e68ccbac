// Hub: the client's part in starting an MPI program. It completes the rounds that span nodes,
// forwards letters, and notices when the ranks could only wait for ever.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>

#include "launch/mpi/notes.h"

namespace rota::launch::mpi {

class Hub {
 public:
  struct Handlers {
    std::function<void(std::size_t node, const MpiNote&)> send;
    std::function<void(std::size_t node, Protocol)> on_call;
    std::function<void(const Aborted&)> on_abort;
    // A rank has ended with status 0, and others need it. `missed` is the MPI call it left out.
    std::function<void(std::uint32_t rank, std::string_view missed)> on_desertion;
    std::function<void(std::size_t node, const std::string& reason)> on_broken;
    std::function<void(const Unsupported&)> on_unsupported;  // Once for each call.
  };

  Hub(const StepLayout& layout, Handlers handlers);

  void on_note(std::size_t node, const MpiNote& note);
  void on_task_succeeded(std::uint32_t rank);
  // Completes no more rounds, so that no rank gets further.
  void halt() { halted_ = true; }
  // Some task has spoken a start-up protocol.
  bool called() const { return runs_ > 0; }
  std::size_t node_of(std::uint32_t rank) const { return rank_nodes_[rank]; }

 private:
  struct Rank {
    std::uint32_t runs = 0;  // A script may run one MPI program after another.
    bool inside = false;
  };
  using Rounds = std::map<std::uint32_t, std::deque<std::string>>;  // By node; none is empty.

  bool is_valid(const Note& note) const;
  void begin_run(std::uint32_t run);
  void add(std::uint32_t node, Contribution part);
  void complete(const std::string& topic, Rounds& rounds) const;

  Handlers handlers_;
  std::vector<std::uint32_t> rank_nodes_;
  std::vector<std::uint32_t> nodes_;  // Those with tasks.
  std::vector<Rank> ranks_;
  std::uint32_t runs_ = 0;
  std::optional<std::uint32_t> first_to_end_;
  std::map<std::string, Rounds> rounds_;
  std::set<std::string> refused_calls_;
  bool halted_ = false;
};

}  // namespace rota::launch::mpi
