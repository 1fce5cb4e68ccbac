// Allocations: nodes that another scheduler lends a personal cluster for a time.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/resources.h"
#include "model/time.h"

namespace rota {

struct Allocation {
  std::string id;       // The other scheduler's job.
  Time until = kNever;  // When it takes the nodes back.
  std::uint32_t nodes = 0;
  ROTA_FIELDS(id, until, nodes)
};

// What is known of each allocation before there is one.
struct AllocationOffer {
  bool renewed = false;  // More are asked for as jobs need them. Otherwise there is just the one.
  std::vector<Resources> nodes;  // What is not known is as much as a job can ask for.
  std::optional<Duration> lifetime;
  ROTA_FIELDS(renewed, nodes, lifetime)
};

// What the other scheduler says. Every allocation that it does not list has no process left.
struct AllocationSurvey {
  std::vector<Allocation> live;
  std::vector<std::string> closing;  // Cancelled, but their processes may still run.
  Duration idle_time{};              // After so long without a job, an allocation is retired.
  std::string outlook;               // For `rota why`: how the requests for more are faring.
  bool shutting_down = false;        // The jobs that run are cancelled, not requeued.
  ROTA_FIELDS(live, closing, idle_time, outlook, shutting_down)
};

struct AllocationUse {
  std::string id;
  std::uint32_t present = 0;  // Nodes whose agents are connected.
  std::uint32_t absent = 0;   // Those whose agents were.
  bool used = false;          // A job has run on it.
  bool retired = false;       // No job runs on it or will, so it can be given back.
  ROTA_FIELDS(id, present, absent, used, retired)
};

struct AllocationNeeds {
  std::vector<AllocationUse> uses;
  std::uint32_t wanted = 0;  // How many more allocations the waiting jobs would fill.
  ROTA_FIELDS(uses, wanted)
};

}  // namespace rota
