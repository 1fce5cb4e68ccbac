#include "cli/tools/settings_json.h"

#include <nlohmann/json.hpp>

#include "model/bind_text.h"
#include "model/host_list.h"

namespace rota::cli {
namespace {

using SettingsJson = nlohmann::ordered_json;

template <typename T>
SettingsJson or_null(const std::optional<T>& value) {
  return value ? SettingsJson(*value) : SettingsJson();
}

SettingsJson text_or_null(const std::string& text) {
  return text.empty() ? SettingsJson() : SettingsJson(text);
}

SettingsJson seconds(Duration duration) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(duration);
  return whole == duration ? SettingsJson(whole.count())
                           : SettingsJson(std::chrono::duration<double>{duration}.count());
}

SettingsJson describe(const NodeSettings& nodes) {
  return {{"names", format_host_list(nodes.names)},
          {"cpus", or_null(nodes.cpus)},
          {"memory_mib", or_null(nodes.memory)},
          {"gpus", or_null(nodes.gpus)},
          {"features", nodes.features},
          {"share", or_null(nodes.share)},
          {"scratch_mib", or_null(nodes.scratch)},
          {"max_jobs", or_null(nodes.max_jobs)}};
}

SettingsJson describe(const SiteLibrary& library) {
  return {{"description", text_or_null(library.description)},
          {"pkg_config", text_or_null(library.pkg_config)},
          {"compile", library.compile},
          {"link", library.link},
          {"link_cxx", library.link_cxx},
          {"link_fortran", library.link_fortran},
          {"launch", text_or_null(library.launch)},
          {"launcher", library.launcher},
          {"sonames", library.sonames}};
}

SettingsJson describe(const HealthSettings& health) {
  SettingsJson floors = SettingsJson::object();
  for (const DiskFloor& floor : health.min_free) floors[floor.path] = floor.free;
  return {{"interval_seconds", seconds(health.interval)},
          {"timeout_seconds", seconds(health.timeout)},
          {"after_jobs", health.after_jobs},
          {"mounts", health.mounts},
          {"min_free_mib", floors},
          {"max_clock_skew_seconds", seconds(health.max_clock_skew)},
          {"scripts", health.scripts},
          {"suspect_time_seconds", seconds(health.suspect_time)},
          {"notify_mail", health.notify_mail},
          {"notify_script", text_or_null(health.notify_script)}};
}

SettingsJson bind_list(const std::vector<BindMount>& binds) {
  SettingsJson list = SettingsJson::array();
  for (const BindMount& bind : binds) list.push_back(format_bind(bind));
  return list;
}

void add_site(SettingsJson& all, const SiteSettings& site) {
  const ContainmentSettings& containment = site.jobs.containment;
  all["cluster"]["shared_files"] = site.shared_files;
  all["cluster"]["certificate_lifetime_seconds"] = seconds(site.certificate_lifetime);
  all["access"] = {{"admins", site.admins}, {"public_jobs", site.public_jobs}};
  all["containment"] = {{"cgroups", or_null(containment.cgroups)},
                        {"bind_cpus", or_null(containment.bind_cpus)},
                        {"private_tmp", or_null(containment.private_tmp)},
                        {"max_processes", containment.max_processes},
                        {"scratch", text_or_null(containment.scratch)},
                        {"reserved_memory_mib", or_null(site.reserved_memory)},
                        {"binds", bind_list(containment.binds)}};
  all["ccm"] = {{"hosts", site.jobs.ccm.hosts}, {"binds", SettingsJson::array()}};
  for (const BindMount& bind : site.jobs.ccm.binds)
    all["ccm"]["binds"].push_back(format_bind(bind));
  all["hooks"] = {{"before_job", text_or_null(site.jobs.hooks.before_job)},
                  {"after_job", text_or_null(site.jobs.hooks.after_job)},
                  {"timeout_seconds", seconds(site.jobs.hooks.timeout)}};
  all["health"] = describe(site.health);
  all["operations"] = SettingsJson::object();
  for (const Operation& operation : site.operations) {
    all["operations"][operation.name] = {{"description", text_or_null(operation.description)},
                                         {"command", operation.command},
                                         {"as_root", operation.as_root},
                                         {"timeout_seconds", seconds(operation.timeout)}};
  }
  all["libraries"] = SettingsJson::object();
  for (const SiteLibrary& library : site.libraries)
    all["libraries"][library.name] = describe(library);
  all["networks"] = SettingsJson::object();
  for (const Network& network : site.networks) {
    all["networks"][network.name] = {{"subnet", network.subnet},
                                     {"suffix", text_or_null(network.suffix)}};
  }
}

void add_devices_and_roots(SettingsJson& all, const Settings& settings) {
  all["devices"] = all["device_access"] = SettingsJson::array();
  for (const DeclaredDevices& devices : settings.site.devices) {
    all["devices"].push_back({{"kind", devices.kind},
                              {"nodes", format_host_list(devices.nodes)},
                              {"files", devices.files},
                              {"ids", devices.ids},
                              {"variable", devices.variable},
                              {"renumbered", devices.renumbered},
                              {"status", devices.status},
                              {"activate", devices.activate},
                              {"disable", devices.disable},
                              {"reset", devices.reset}});
  }
  for (const DeviceRule& rule : settings.device_rules) {
    all["device_access"].push_back({{"who", rule.who},
                                    {"kind", rule.kind},
                                    {"max_per_job", or_null(rule.max_per_job)},
                                    {"max_per_user", or_null(rule.max_per_user)},
                                    {"max_in_all", or_null(rule.max_in_all)}});
  }
  const SealingSettings& pool = settings.sealing;
  all["sealing"] = {
      {"uids",
       text_or_null(
           pool.uids == 0 ? "" : compose("{}-{}", pool.first_uid, pool.first_uid + pool.uids - 1))},
      {"binds", bind_list(pool.binds)}};
  all["roots"] = SettingsJson::object();
  for (const RootImage& root : settings.roots) {
    all["roots"][root.name] = {{"path", root.path}, {"binds", bind_list(root.binds)}};
  }
}

SettingsJson describe(const Settings& settings) {
  SettingsJson all{{"cluster",
                    {{"name", settings.cluster_name},
                     {"timezone", text_or_null(settings.timezone)},
                     {"node_timeout_seconds", seconds(settings.node_timeout)}}},
                   {"planner",
                    {{"policy", policy_name(settings.planner.policy)},
                     {"slack", settings.planner.slack},
                     {"budget_seconds", seconds(settings.planner.budget)},
                     {"window", settings.planner.window}}},
                   {"jobs",
                    {{"kill_grace_seconds", seconds(settings.kill_grace)},
                     {"cleanup_time_seconds", seconds(settings.cleanup_time)},
                     {"default_memory_per_cpu_mib", or_null(settings.default_memory_per_cpu)}}},
                   {"nodes", SettingsJson::array()},
                   {"queues", SettingsJson::object()},
                   {"licenses", SettingsJson::object()}};
  for (const NodeSettings& nodes : settings.nodes) all["nodes"].push_back(describe(nodes));
  for (const QueueSettings& queue : settings.queues) {
    all["queues"][queue.name] = {
        {"default", queue.name == settings.default_queue},
        {"default_time_seconds", seconds(queue.default_time)},
        {"max_time_seconds", queue.max_time ? seconds(*queue.max_time) : SettingsJson()},
        {"max_nodes", or_null(queue.max_nodes)},
        {"max_tasks", or_null(queue.max_tasks)},
        {"max_memory_mib", or_null(queue.max_memory)},
        {"sealed", queue.sealed},
        {"build", queue.build},
        {"root", text_or_null(queue.root)},
        {"ccm", queue.ccm},
        {"max_running", or_null(queue.max_running)}};
  }
  for (const Counted& license : settings.licenses) all["licenses"][license.name] = license.count;
  add_site(all, settings.site);
  add_devices_and_roots(all, settings);
  return all;
}

}  // namespace

std::string verdict_json(const Result<Settings>& settings) {
  const SettingsJson verdict =
      settings ? SettingsJson{{"valid", true}, {"settings", describe(*settings)}}
               : SettingsJson{{"valid", false}, {"error", settings.error().message}};
  return verdict.dump(-1, ' ', false, SettingsJson::error_handler_t::replace);
}

}  // namespace rota::cli
