#include "controller/state.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include "config/config.h"
#include "config/findings.h"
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

Result<Inventory*> State::inventory() {
  if (machines) return &*machines;
  return reader.load_machines().map(
      [this](auto stored) { return &machines.emplace(journal, std::move(stored)); });
}

Result<Settings> load_settings(const Options& options) {
  const std::string& file = options.config_file;
  const bool personal = options.only_user.has_value();
  Result<Settings> settings =
      file.empty() ? config::parse_settings("", "") : config::read_settings(file);
  if (!settings) return settings;
  for (const config::Finding& finding : config::review(*settings)) {
    if (!finding.is_note) spdlog::warn("{}", config::format_finding(file, finding));
  }
  settings->test_mode = settings->test_mode || options.test_mode;
  if (settings->test_mode && settings->nodes.empty() && options.only_nodes.empty()) {
    return fail(R"(test mode needs nodes to make up; add [[nodes]] with names = "n[1-16]" to {})",
                file.empty() ? "a configuration file" : file);
  }
  SiteSettings& site = settings->site;
  ContainmentSettings& containment = site.jobs.containment;
  for (auto* option : {&containment.cgroups, &containment.bind_cpus, &containment.private_tmp}) {
    if (!*option) *option = !personal;
  }
  if ((personal && !site.reserved_memory) || settings->test_mode) site.reserved_memory = 0;
  if (personal) settings->sealing.uids = 0;  // It serves one user, and so no pseudo-user.
  settings->lacks_root = personal && ::geteuid() != 0;
  return settings;
}

Result<Settings> reload_settings(const State& state) {
  Result<Settings> settings = load_settings(state.options);
  if (!settings || settings->test_mode == state.cluster.settings.test_mode) return settings;
  return fail(ErrorKind::WrongState,
              "a reload cannot turn test mode {}; restart the controller for that",
              settings->test_mode ? "on" : "off");
}

}  // namespace rota::controller
