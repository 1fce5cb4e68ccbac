#include "client/foreign_job.h"

#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "model/text.h"

namespace rota::client {

std::optional<std::string> enclosing_slurm_job() {
  const char* job = std::getenv("SLURM_JOB_ID");
  if (job == nullptr || !parse_unsigned(job)) return std::nullopt;
  const char* own = std::getenv("ROTA_JOB_ID");
  if (own != nullptr && std::string_view{own} == job) return std::nullopt;
  return job;
}

bool locates_slurm(std::string_view variable) {
  return variable == "SLURM_CONF" || variable == "SLURM_CONF_SERVER" || variable == "SLURM_JWT";
}

void ignore_slurm_job() {
  if (std::getenv("ROTA_JOB_ID") != nullptr || !enclosing_slurm_job()) return;
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name = split(*entry, '=').front();
    const bool stays =
        name.starts_with("SLURM_JOB_") || name == "SLURM_TIME_FORMAT" || locates_slurm(name);
    if (name.starts_with("SLURM_") && !stays) names.emplace_back(name);
  }
  for (const std::string& name : names) ::unsetenv(name.c_str());
}

}  // namespace rota::client
