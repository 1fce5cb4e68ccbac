// GPUs and other coprocessors, as the configuration, the nodes and `rota device` describe them.
//
// A node's devices are of one kind, and Resources::gpus counts them whatever that is. A device's
// index is its place in its node's list, which it keeps while it is disabled or lost.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/ids.h"
#include "model/resources.h"
#include "model/time.h"

namespace rota {

inline constexpr std::string_view kGpuKind = "gpu";

// [[devices]]. On its nodes these take the place of what NVML finds.
struct DeclaredDevices {
  std::string kind{kGpuKind};
  std::vector<std::string> nodes;
  std::vector<std::vector<std::string>> files;  // For each device.
  std::vector<std::string> ids;                 // Likewise, or empty.
  std::string variable;
  bool renumbered = false;          // Its runtime counts only the devices that it can open.
  std::vector<std::string> status;  // These four are a program and its arguments; no shell.
  std::vector<std::string> activate;
  std::vector<std::string> disable;
  std::vector<std::string> reset;
  ROTA_FIELDS(kind, nodes, files, ids, variable, renumbered, status, activate, disable, reset)
};

// [[device_access]].
struct DeviceRule {
  std::string who;  // A user, a group as @NAME, or *.
  std::string kind{kGpuKind};
  std::optional<std::int32_t> max_per_job;
  std::optional<std::int32_t> max_per_user;  // In all of a user's running jobs.
  std::optional<std::int32_t> max_in_all;    // In those of everybody whom the rule governs.
};

// One device, as its agent last saw it.
struct DeviceFinding {
  std::string id;
  std::string kind;
  std::string problem;  // Why it cannot be used; empty if it can.
  bool operator==(const DeviceFinding&) const = default;
  ROTA_FIELDS(id, kind, problem)
};

// A job's devices on one node, in the order of NodeShare::gpu_indices. Empty if the node knows no
// more of them than their number.
struct GivenDevices {
  std::string variable;  // Steers a program to them.
  std::vector<std::string> ids;
  std::vector<std::string> names;  // What `variable` calls them where all of the node's are seen.
  bool renumbered = true;          // In a fence they count from 0 instead.
  ROTA_FIELDS(variable, ids, names, renumbered)
};

enum class DeviceAction : std::uint8_t { Show, EndProcesses, Activate, Disable, Reset };

struct DeviceOrder {
  DeviceAction action{};
  std::vector<std::string> devices;  // Indices or ids; empty is all. An agent gets only ids.
  std::string reason;                // For Disable.
  // The controller fills in these two for the agent.
  std::optional<UserId> only_user;  // Other users' processes are neither shown nor ended.
  std::vector<std::string> held;    // The ids of the devices that jobs have.
  ROTA_FIELDS(action, devices, reason, only_user, held)
};

struct DeviceProcess {
  std::int32_t pid = 0;
  UserId user{};
  std::string command;
  std::optional<Mebibytes> memory;
  ROTA_FIELDS(pid, user, command, memory)
};

enum class Readiness : std::uint8_t { Ready, Disabled, Lost };

// What a device does not report is empty.
struct DeviceStatus {
  std::uint32_t index = 0;
  std::string id;
  std::string kind;
  std::string model;
  std::vector<std::string> files;
  Readiness readiness{};
  std::string reason;
  std::string power_state;
  std::optional<std::uint32_t> milliwatts;
  std::optional<std::uint32_t> utilisation;  // Per cent.
  std::optional<Mebibytes> memory_used;
  std::optional<Mebibytes> memory_total;
  std::vector<DeviceProcess> processes;
  std::uint32_t ended = 0;  // Processes that the order ended.
  std::string job;          // The label of the one that has it.
  ROTA_FIELDS(index, id, kind, model, files, readiness, reason, power_state, milliwatts,
              utilisation, memory_used, memory_total, processes, ended, job)
};

}  // namespace rota
