// Node: the stored record of one host that runs jobs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/absence.h"
#include "model/allocation.h"
#include "model/devices.h"
#include "model/ids.h"
#include "model/resources.h"
#include "model/time.h"

namespace rota {

// Why a node takes no work.
struct NodeMark {
  std::string reason;
  std::string by;  // An admin's name; empty if Rota set it.
  Time at{};
  ROTA_FIELDS(reason, by, at)
};

struct NetworkAddress {
  std::string network;
  std::string address;
  bool operator==(const NetworkAddress&) const = default;
  ROTA_FIELDS(network, address)
};

struct DisabledDevice {
  std::string id;
  NodeMark mark;
  ROTA_FIELDS(id, mark)
};

// What an agent finds when it looks at its node.
struct NodeFindings {
  Resources detected;
  std::vector<NetworkAddress> networks;
  std::vector<std::string> failures;  // Of the health checks, a sentence each.
  bool operator==(const NodeFindings&) const = default;
  std::vector<DeviceFinding> devices;  // By index. Empty if only their number is known.
  ROTA_FIELDS(detected, networks, failures, devices)
};

// How busy a node really is, whatever its jobs were given. It is never stored.
struct NodeLoad {
  std::uint32_t load_percent = 0;  // The load average of one minute, times 100.
  Mebibytes free_memory = 0;       // What could be had without swapping.
  Time at{};                       // By the controller's clock.
  ROTA_FIELDS(load_percent, free_memory, at)
};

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
  std::vector<NetworkAddress> networks;
  // The three marks are independent, so that none can hide or lift another.
  std::optional<NodeMark> drain;    // An admin's, until an admin resumes the node.
  std::optional<NodeMark> fault;    // A failed hook's, likewise.
  std::optional<NodeMark> illness;  // The health checks', until they pass.
  bool ill_for_long = false;        // Past the suspect time.
  std::vector<DeviceFinding> devices;
  std::vector<DisabledDevice> disabled_devices;
  std::optional<Allocation> allocation;
  std::uint32_t threads_per_core = 1;  // The most that one of its cores has.
  std::optional<Absence> absence;
  std::optional<Turn> turn;
  ROTA_FIELDS(id, name, detected, incarnation, address, down, removed, networks, drain, fault,
              illness, ill_for_long, devices, disabled_devices, allocation, threads_per_core,
              absence, turn)
};

}  // namespace rota
