// FencePlan: what the agent has decided about one run's containment. The supervisor builds it, and
// the agent keeps a copy in the spool, from which it can take it down again.
//
// An empty plan is the fallback: the process tree alone. It costs nothing and has no file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/devices.h"
#include "model/resources.h"

namespace rota::node {

// One folder in one hierarchy: a job has one on cgroup v2, and one for each mount on v1.
struct CgroupFolder {
  std::string path;
  bool unified = false;
  std::vector<std::string> controllers;
  bool has(std::string_view controller) const;
  ROTA_FIELDS(path, unified, controllers)
};

struct CharacterDevice {
  std::uint32_t major_number = 0;
  std::uint32_t minor_number = 0;
  ROTA_FIELDS(major_number, minor_number)
};

struct FencePlan {
  std::vector<CgroupFolder> cgroups;
  std::vector<std::string> shelter;  // Cgroups that take the supervisor out of the agent's unit.
  std::vector<std::uint32_t> cpus;   // As the kernel numbers them. Empty if the job is not bound.
  std::uint32_t max_processes = 0;
  std::vector<CharacterDevice> barred_devices;
  std::string folder;  // Holds the job's scratch and private folders. Empty if it has none.
  bool may_mount = false;
  bool open_to_logins = false;
  bool installed = false;  // The cluster is not a personal one.
  GivenDevices devices;
  bool sealed = false;
  bool borrowed = false;  // The node is in another scheduler's allocation.
  ROTA_FIELDS(cgroups, shelter, cpus, max_processes, barred_devices, folder, may_mount,
              open_to_logins, installed, devices, sealed, borrowed)

  // The job's SCRATCHDIR.
  std::string scratch() const { return folder + "/files"; }
};

}  // namespace rota::node
