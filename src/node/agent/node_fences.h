// NodeFences: the agent's side of containment. It finds out what this node can do, plans each
// run's fence, and takes down what a dead supervisor has left. See docs/containment.md.
//
// Invariants:
//  - Nothing is probed or made until the configuration or a job asks for it.
//  - A run's plan is in the spool from plan() until release(), so a new agent knows which CPUs are
//    taken and what there is to clear.
#pragma once

#include <map>
#include <optional>

#include "node/agent/cgroup_layout.h"
#include "node/agent/cpu_choice.h"
#include "node/agent/spool.h"
#include "wire/node_messages.h"

namespace rota::node {

class NodeDevices;

class NodeFences {
 public:
  NodeFences(const Spool& spool, const std::string& node_name, const NodeDevices& devices,
             bool borrowed);
  NodeFences(const NodeFences&) = delete;
  NodeFences& operator=(const NodeFences&) = delete;
  // Removes the node's cgroups, unless jobs still use them.
  ~NodeFences();

  // For every wire::Configure. Returns what is asked for and cannot be had here, for the log.
  std::vector<std::string> configure(const SiteSettings& site, bool personal);
  // The size of the file system that holds the jobs' scratch.
  Mebibytes scratch_size() const;

  // For Assignment::fence.
  Result<FencePlan> plan(const wire::Launch& launch);
  bool personal() const { return personal_; }
  // For a run whose supervisor has died: one short round of killing and removing. Call it until it
  // returns true, which says that the run's cgroups, mounts and scratch are gone.
  bool clear(RunKey run);
  // The run has ended, or never started. Its CPUs are free again.
  void release(RunKey run);

  // Clears cgroups and scratch folders that belong to no run, and describes those that stay.
  std::vector<std::string> leftovers();

 private:
  std::string scratch_root(const ContainmentSettings& settings) const;
  const CgroupLayout& cgroups();
  std::vector<std::uint32_t> cpus_for(const wire::Launch& launch);
  bool may_mount();

  const Spool& spool_;
  const NodeDevices& devices_;
  std::string name_;  // Of this node's folders, where other nodes' may lie beside them.
  ContainmentSettings settings_;
  bool personal_ = true;
  std::vector<std::string> shelter_;
  bool borrowed_;
  std::optional<CgroupLayout> cgroups_;
  std::optional<std::vector<Cpu>> topology_;
  std::optional<bool> may_mount_;
  std::map<RunKey, FencePlan> plans_;
};

}  // namespace rota::node
