// Gives PBS's options their meaning, by applying the entries of the job options that say the same.
// What qstat must show again is kept as annotations.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/job_options.h"
#include "client/pbs_options.h"
#include "model/cluster_view.h"

namespace rota::client {

enum class PbsUse : std::uint8_t {
  Submit,  // qsub: PBS's defaults for the folder, the environment and the files apply too.
  Guest,   // #PBS lines under `rota submit` or sbatch, whose defaults stay.
  Alter,   // qalter: what is not named stays.
};

// What no job option says.
struct PbsExtras {
  std::vector<std::string> environment;  // PBS_O_HOME and its like.
  std::vector<std::string> arguments;
  std::string shell;
  std::optional<std::uint32_t> umask;
  std::optional<Duration> cpu_time;
  bool interactive = false;
  bool block = false;
  bool loose_chunks = false;  // Each has been given a node, but they may share one.
};

// `table` has the job options, which write to `request`. `name` is the job's if nothing names it.
struct PbsTarget {
  const Command& table;
  JobRequest& request;
  const ClusterView& cluster;
  PbsUse use = PbsUse::Submit;
  std::string_view name;
};

Result<PbsExtras> translate_pbs(const PbsRequest& asked, const PbsTarget& target);

// `payload` has its script, arguments and environment already.
void add_pbs_extras(const PbsExtras& extras, JobSpec& spec, Payload& payload);

}  // namespace rota::client
