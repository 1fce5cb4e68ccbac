// The environment variables that describe a job and a step. docs/jobs.md lists them for users.
#pragma once

#include <string>
#include <vector>

#include "launch/step_messages.h"
#include "wire/node_messages.h"

namespace rota::launch {

// A run, as one of its nodes sees it.
struct JobSite {
  wire::Launch launch;
  std::string agent_socket;
  std::string node_file;
  std::string scratch_directory;  // For files that only the supervisor uses.
  std::string scratch;            // The job's SCRATCHDIR, if it has one.
  bool private_tmp = false;
  bool unlimited_locking = false;
  bool sees_own_gpus_only = false;
  bool one_machine = false;  // All nodes of the cluster are this machine.
  std::string ccm_folder;    // As the job sees it. Empty outside cluster compatibility mode.
  GivenDevices devices;

  const Job& job() const { return launch.job; }
  const std::string& node_name() const { return launch.node_names[launch.node_index]; }
  const NodeShare& share() const { return launch.job.nodes[launch.node_index]; }
};

using Environment = std::vector<std::string>;  // NAME=VALUE.

Environment script_variables(const JobSite& site);
// What the step's tasks on this node have in common.
Environment step_variables(const JobSite& site, const StepLayout& layout);
Environment task_variables(std::uint32_t rank, std::uint32_t local_rank);

// Without what described another job or step, such as the one that submitted this job.
Environment without_job_variables(Environment inherited);
// `base`, with `changes` replacing the entries of the same names.
Environment overlay(Environment base, const Environment& changes);

// As Slurm writes counts per node: "4(x2),1".
std::string compress_counts(const std::vector<std::uint32_t>& counts);

}  // namespace rota::launch
