// Node: the stored record of one host that runs jobs.
#pragma once

#include <string>
#include <vector>

#include "model/ids.h"
#include "model/resources.h"

namespace rota {

struct Node {
  NodeId id{};
  std::string name;
  Resources detected;  // What its agent found. The configuration may cap it.
  // Changes when the agent can no longer say which runs it has started: on a reboot, or when its
  // spool is lost. While it stays the same, a run that the agent does not know never began.
  std::string incarnation;
  std::string address;   // HOST:PORT, where other agents reach it.
  bool down = false;     // Silent for longer than the node time-out.
  bool removed = false;  // Kept only so that old jobs can name it. It is also down.
  ROTA_FIELDS(id, name, detected, incarnation, address, down, removed)
};

}  // namespace rota
