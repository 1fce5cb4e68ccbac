// PbsJob: a translation in progress, as its parts share it.
#pragma once

#include "client/pbs_translation.h"

namespace rota::client {

struct PbsJob : PbsTarget {
  const PbsRequest& asked;
  PbsExtras extras;

  bool is_pro() const { return cluster.pbs == Dialect::PbsPro; }
  JobSpec& spec() const { return request.spec; }

  // Applies the job option of that name.
  Result<void> set(std::string_view option, std::string_view value = "") const;
  Result<void> set_count(std::string_view option, std::uint64_t count) const;
  void annotate(std::string_view attribute, std::string_view value) const;
  // Empty if there is none.
  std::string annotation(std::string_view attribute) const;
  void warn(const PbsItem& item, std::string_view text) const;
};

// Puts the item's place and name before a failure.
Result<void> blame(const PbsItem& item, const Result<void>& outcome);
// "...; write: #PBS -l walltime=10" for `-l waltime=10`, or else the choices.
Failure unknown_pbs_name(const PbsItem& item, const std::vector<std::string>& known);

// Each reads the items of one matter.
Result<void> translate_pbs_resources(PbsJob& job);    // -l, but for the next.
Result<void> translate_pbs_layout(PbsJob& job);       // Nodes, CPUs, GPUs and memory.
Result<void> translate_pbs_files(PbsJob& job);        // -d -w -o -e -j -k.
Result<void> translate_pbs_environment(PbsJob& job);  // -v -V, and PBS_O_*.

// The resources that translate_pbs_layout() reads.
std::vector<std::string> pbs_layout_resources();

// Of the user who submits. The home is $HOME, or else the account's.
std::string home_folder();
std::string own_user_name();
std::string own_group_name();

}  // namespace rota::client
