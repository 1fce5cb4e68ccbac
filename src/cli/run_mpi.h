// What `rota run` does for MPI programs: it chooses the protocols to offer, and says what went
// wrong.
#pragma once

#include "cli/run_step.h"
#include "launch/mpi/hub.h"

namespace rota::cli {

// What the command is, with the user's word for it heeded. Fails if it cannot be served. One
// that is only in the working folder gets ./ before its name.
Result<launch::Program> identify_program(StepWork& work, const RunOptions& options);
launch::MpiOffer choose_offer(const StepWork& work, const RunOptions& options);
// For --mpi=list.
std::string mpi_choices_text();

class MpiWatch {
 public:
  struct Handlers {
    std::function<void(std::size_t node, const launch::MpiNote&)> send;
    std::function<void(const std::string&)> warn;
    // The step cannot go on, and is to end with `status`.
    std::function<void(const std::string& reason, int status)> fail;
  };

  MpiWatch(const StepWork& work, const RunOptions& options, Handlers handlers);
  MpiWatch(const MpiWatch&) = delete;
  MpiWatch& operator=(const MpiWatch&) = delete;

  launch::mpi::Hub& hub() { return hub_; }
  // Whether the tasks need each other, so that one's failure must end all.
  bool is_parallel() const;
  // Its end has been told already.
  bool has_aborted(std::uint32_t rank) const { return aborted_.contains(rank); }
  // When every task has succeeded.
  void conclude() const;

 private:
  launch::mpi::Hub::Handlers hub_handlers();
  std::string who(std::uint32_t rank) const;
  void on_call(std::size_t node, launch::mpi::Protocol protocol);
  void on_desertion(std::uint32_t rank, std::string_view missed) const;

  const StepWork& work_;
  const RunOptions& options_;
  Handlers handlers_;
  launch::mpi::Hub hub_;
  std::set<std::uint32_t> aborted_;
};

}  // namespace rota::cli
