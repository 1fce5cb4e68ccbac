// Spool: the agent's folder of runs, locked against a second agent.
//
// Nothing is synced when a run starts. A crash of the machine may lose records, but it also changes
// the incarnation, which tells the controller not to trust their absence.
#pragma once

#include <string>
#include <vector>

#include "node/run_record.h"
#include "os/descriptor.h"

namespace rota::node {

class Spool {
 public:
  // `directory` is the agent's.
  static Result<Spool> open(const std::string& directory);

  const std::string& path() const { return path_; }
  const std::string& incarnation() const { return incarnation_; }
  RunFiles files(RunKey run) const { return {path_, run}; }
  SeatFiles seat(std::uint64_t number) const;
  Result<std::vector<SeatFiles>> seats() const;
  // The runs that have a record.
  Result<std::vector<RunKey>> list() const;
  // Puts a seat's record on the disk.
  Result<void> sync(const SeatFiles& seat) const;
  static void remove(const SeatFiles& seat);

 private:
  std::string path_;
  os::Descriptor lock_;
  std::string incarnation_;
};

}  // namespace rota::node
