#include "controller/state.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include "config/config.h"
#include "core/run_clocks.h"

namespace rota::controller {

std::shared_ptr<Session> State::session_of(const std::string& host) const {
  const auto found = hosts.find(host);
  return found == hosts.end() ? nullptr : found->second.lock();
}

Time State::now() {
  const Time wall = wall_clock();
  const Duration offset =
      wall.time_since_epoch() -
      std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch());
  const Duration step = offset - std::exchange(clock_offset, offset).value_or(offset);
  if (std::chrono::abs(step) > std::chrono::seconds{1}) {
    spdlog::warn("the clock was stepped by {} ms", step.count());
    if (step > Duration::zero()) core::on_lapse(cluster, step);
  }
  return wall;
}

Result<Settings> load_settings(const std::string& file, bool personal) {
  Result<Settings> settings = file.empty() ? config::parse_settings("", "") : config::read_settings(file);
  if (!settings) return settings;
  SiteSettings& site = settings->site;
  ContainmentSettings& containment = site.jobs.containment;
  for (auto* option : {&containment.cgroups, &containment.bind_cpus, &containment.private_tmp}) {
    if (!*option) *option = !personal;
  }
  if (personal && !site.reserved_memory) site.reserved_memory = 0;
  if (personal) settings->sealing.uids = 0;  // It serves one user, and so no pseudo-user.
  settings->lacks_root = personal && ::geteuid() != 0;
  return settings;
}

}  // namespace rota::controller
