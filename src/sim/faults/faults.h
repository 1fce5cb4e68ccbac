// The fault simulation: core/ among simulated nodes, users and a network, all driven by one seed.
//
// The controller and the agents crash at any point, nodes reboot, links break, messages are lost,
// late and repeated, the disk stalls, and the controller's clock jumps. Then everything heals. The
// same seed always gives the same run.
#pragma once

#include <cstdint>

#include "model/result.h"

namespace rota::sim {

// A mistake built into the daemons around core/, to show that the checks notice one.
enum class PlantedFault : std::uint8_t {
  None,
  SendBeforeCommit,   // Effects leave before their changes are on disk.
  HideReboots,        // A node keeps its incarnation over a reboot.
  IgnoreClockJumps,   // A step of the clock counts as time that has passed.
  ForgetRequestKeys,  // A client makes a new key when it retries.
};

struct FaultTally {
  std::uint64_t jobs = 0;
  std::uint64_t runs = 0;
  std::uint64_t faults = 0;
  std::uint64_t withdrawn_promises = 0;
  bool operator==(const FaultTally&) const = default;
};

// Fails at the first of these: an acknowledged job that is lost, doubled or never ends; a job that
// runs twice at once; a node that is oversubscribed; a promise broken with no recorded cause, or by
// a rule that no admin forced; a job outside its hours or in another's reservation; a run that is
// not charged exactly once.
Result<FaultTally> simulate_faults(std::uint32_t seed, PlantedFault planted = PlantedFault::None);

}  // namespace rota::sim
