// The parts of the configuration that concern hosts rather than the plan. The controller sends them
// to the agents, since the file exists only on the controller.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/devices.h"
#include "model/job_spec.h"

namespace rota {

// [containment]. A switch that the file leaves empty is on for an installed cluster and off for a
// personal one; the controller fills it in before any node sees it.
struct ContainmentSettings {
  std::optional<bool> cgroups;
  std::optional<bool> bind_cpus;
  std::optional<bool> private_tmp;  // /tmp, /var/tmp and /dev/shm.
  std::uint32_t max_processes = 0;  // Of one job on one node; 0 leaves it to the node's size.
  std::string scratch;              // The folder for jobs' scratch; empty is the agent's own.
  std::vector<BindMount> binds;
  ROTA_FIELDS(cgroups, bind_cpus, private_tmp, max_processes, scratch, binds)
};

// [hooks]. Paths on the nodes; an empty one is no hook.
struct HookSettings {
  std::string before_job;
  std::string after_job;
  Duration timeout = std::chrono::seconds{30};  // Of each hook, a user's too.
  ROTA_FIELDS(before_job, after_job, timeout)
};

// [ccm]. What only jobs in cluster compatibility mode see.
struct CcmSettings {
  std::vector<BindMount> binds;
  std::vector<std::string> hosts;  // Lines for /etc/hosts.
  ROTA_FIELDS(binds, hosts)
};

// What a supervisor needs of the site.
struct JobSetup {
  ContainmentSettings containment;
  HookSettings hooks;
  CcmSettings ccm;
  ROTA_FIELDS(containment, hooks, ccm)
};

struct DiskFloor {
  std::string path;
  Mebibytes free = 0;
  ROTA_FIELDS(path, free)
};

// [health].
struct HealthSettings {
  Duration interval = std::chrono::seconds{60};
  Duration timeout = std::chrono::seconds{30};  // Of each check.
  bool after_jobs = true;
  std::vector<std::string> mounts;  // Must be mount points that answer.
  std::vector<DiskFloor> min_free;
  Duration max_clock_skew = std::chrono::seconds{10};
  std::vector<std::string> scripts;
  Duration suspect_time = std::chrono::minutes{10};  // Failing for longer, a node is down.
  std::vector<std::string> notify_mail;
  std::string notify_script;  // On the controller.
  ROTA_FIELDS(interval, timeout, after_jobs, mounts, min_free, max_clock_skew, scripts,
              suspect_time, notify_mail, notify_script)
};

// [operations.NAME].
struct Operation {
  std::string name;
  std::string description;
  std::vector<std::string> command;  // A program and its arguments; no shell.
  bool as_root = false;
  Duration timeout = std::chrono::seconds{60};
  ROTA_FIELDS(name, description, command, as_root, timeout)
};

// [networks.NAME]. A node is on it if it has an address in the subnet.
struct Network {
  std::string name;
  std::string subnet;  // 10.1.0.0/16 or fd00:1::/64.
  std::string suffix;  // If set, node files hold the node's name with this, not its address.
  ROTA_FIELDS(name, subnet, suffix)
};

// [libraries.NAME]: what `rota cc -NNAME` adds, and how `rota run` starts the programs that use it.
struct SiteLibrary {
  std::string name;
  std::string description;
  std::string pkg_config;  // A package whose flags come before the next two.
  std::vector<std::string> compile;
  std::vector<std::string> link;
  std::vector<std::string> link_cxx;  // These two come before `link`, for their language.
  std::vector<std::string> link_fortran;
  std::string launch;                 // pmix, pmi, lam or pvm. At most one of this and the next.
  std::vector<std::string> launcher;  // A program and its arguments; no shell.
  std::vector<std::string> sonames;   // They tell its programs that have no label.
  ROTA_FIELDS(name, description, pkg_config, compile, link, link_cxx, link_fortran, launch,
              launcher, sonames)
};

// [roots.NAME].
struct RootImage {
  std::string name;
  std::string path;  // A folder on the nodes.
  std::vector<BindMount> binds;
  ROTA_FIELDS(name, path, binds)
};

struct SiteSettings {
  JobSetup jobs;
  HealthSettings health;
  std::vector<Operation> operations;
  std::vector<Network> networks;
  std::vector<std::string> admins;  // [access]. User names, and groups as @NAME. Root always is.
  bool public_jobs = false;         // [access]. Users see what each other's jobs ask for.
  // [cluster]. If false, every job's files travel as if it had asked with --no-shared-files.
  bool shared_files = true;
  // [containment]. Memory that is kept from jobs. If empty: a twentieth of a node's, up to 4G, on
  // an installed cluster, and none on a personal one.
  std::optional<Mebibytes> reserved_memory;
  // [cluster]. Agents renew theirs when a third is left.
  Duration certificate_lifetime = std::chrono::days{90};
  std::vector<SiteLibrary> libraries;
  std::vector<DeclaredDevices> devices;
  ROTA_FIELDS(jobs, health, operations, networks, admins, public_jobs, shared_files,
              reserved_memory, certificate_lifetime, libraries, devices)
};

}  // namespace rota
