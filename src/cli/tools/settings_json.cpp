#include "cli/tools/settings_json.h"

#include "cli/tools/hardware_json.h"
#include "cli/tools/setting_values.h"
#include "model/bind_text.h"
#include "model/host_list.h"

namespace rota::cli {
namespace {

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
  return {{"interval_seconds", seconds_json(health.interval)},
          {"timeout_seconds", seconds_json(health.timeout)},
          {"after_jobs", health.after_jobs},
          {"mounts", health.mounts},
          {"min_free_mib", floors},
          {"max_clock_skew_seconds", seconds_json(health.max_clock_skew)},
          {"scripts", health.scripts},
          {"suspect_time_seconds", seconds_json(health.suspect_time)},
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
  all["cluster"]["certificate_lifetime_seconds"] = seconds_json(site.certificate_lifetime);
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
                  {"timeout_seconds", seconds_json(site.jobs.hooks.timeout)}};
  all["health"] = describe(site.health);
  all["operations"] = SettingsJson::object();
  for (const Operation& operation : site.operations) {
    all["operations"][operation.name] = {{"description", text_or_null(operation.description)},
                                         {"command", operation.command},
                                         {"as_root", operation.as_root},
                                         {"timeout_seconds", seconds_json(operation.timeout)}};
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

SettingsJson cpu_hours(std::optional<Duration> time) {
  return time ? SettingsJson(std::chrono::duration<double, std::ratio<3600>>{*time}.count())
              : SettingsJson();
}

SettingsJson hours_or_null(const WeekHours& hours) {
  return hours.empty() ? SettingsJson() : SettingsJson(format_week_hours(hours));
}

SettingsJson describe(const QueueSettings& queue, bool is_default) {
  return {{"default", is_default},
          {"default_time_seconds", seconds_json(queue.default_time)},
          {"max_time_seconds", seconds_json(queue.max_time)},
          {"max_nodes", or_null(queue.max_nodes)},
          {"max_tasks", or_null(queue.max_tasks)},
          {"max_memory_mib", or_null(queue.max_memory)},
          {"sealed", queue.sealed},
          {"build", queue.build},
          {"root", text_or_null(queue.root)},
          {"ccm", queue.ccm},
          {"max_running", or_null(queue.max_running)},
          {"nodes", text_or_null(format_host_list(queue.nodes))},
          {"who", queue.who},
          {"hours", hours_or_null(queue.hours)},
          {"default_nodes", or_null(queue.default_nodes)},
          {"default_memory_mib", or_null(queue.default_memory)},
          {"max_cpus", or_null(queue.max_cpus)},
          {"max_queued", or_null(queue.max_queued)},
          {"max_running_per_user", or_null(queue.max_running_per_user)},
          {"max_queued_per_user", or_null(queue.max_queued_per_user)},
          {"max_running_nodes", or_null(queue.max_running_nodes)},
          {"whole_nodes", queue.whole_nodes},
          {"priority", queue.priority},
          {"urgent", queue.urgent},
          {"preemptible", or_null(queue.preemptible)}};
}

SettingsJson describe(const Allowance& allowance) {
  return {{"max_nodes", or_null(allowance.max_nodes)},
          {"max_time_seconds", seconds_json(allowance.max_time)}};
}

SettingsJson describe(const Right& right) {
  return {{"who", right.who},
          {"during", text_or_null(right.during)},
          {"hours", hours_or_null(right.hours)},
          {"cluster", right.clusters},
          {"max_nodes", or_null(right.jobs.max_nodes)},
          {"max_time_seconds", seconds_json(right.jobs.max_time)},
          {"reserve", right.reserve ? describe(*right.reserve) : SettingsJson()},
          {"max_running", or_null(right.max_running)},
          {"max_queued", or_null(right.max_queued)},
          {"max_reservations", or_null(right.max_reservations)}};
}

SettingsJson describe(const std::vector<Points>& list) {
  SettingsJson table = SettingsJson::object();
  for (const Points& entry : list) table[entry.name] = entry.points;
  return table;
}

void add_rules(SettingsJson& all, const Settings& settings) {
  all["cluster"]["test_mode"] = settings.test_mode;
  for (const char* section : {"groups", "periods", "projects"})
    all[section] = SettingsJson::object();
  for (const UserGroup& group : settings.groups) all["groups"][group.name] = group.members;
  for (const Period& period : settings.periods)
    all["periods"][period.name] = hours_or_null(period.hours);
  for (const Project& project : settings.projects) {
    all["projects"][project.name] = {
        {"description", text_or_null(project.description)},
        {"members", project.members},
        {"per", kGrantPeriodNames.at(static_cast<std::size_t>(project.per))},
        {"grant_cpu_hours", cpu_hours(project.grant)},
        {"soft_quota_cpu_hours", cpu_hours(project.soft_quota)},
        {"hard_quota_cpu_hours", cpu_hours(project.hard_quota)}};
  }
  all["rights"] = SettingsJson::array();
  for (const Right& right : settings.rights) all["rights"].push_back(describe(right));
  const PrioritySettings& priority = settings.priority;
  all["priority"] = {{"size", priority.size},
                     {"age", priority.age},
                     {"fair_share", priority.fair_share},
                     {"half_life_seconds", seconds_json(priority.half_life)},
                     {"users", describe(priority.users)},
                     {"groups", describe(priority.groups)},
                     {"applications", describe(priority.applications)}};
  all["accounting"] = {{"require_project", settings.accounting.require_project},
                       {"soft_signal", settings.accounting.soft_signal},
                       {"hard_signal", settings.accounting.hard_signal},
                       {"hard_interval_seconds", seconds_json(settings.accounting.hard_interval)}};
  all["notices"] = {{"terminal", settings.notices.terminal},
                    {"mail", settings.notices.mail},
                    {"mail_domain", text_or_null(settings.notices.mail_domain)},
                    {"script", text_or_null(settings.notices.script)}};
}

SettingsJson describe(const Settings& settings) {
  SettingsJson all{{"cluster",
                    {{"name", settings.cluster_name},
                     {"timezone", text_or_null(settings.timezone)},
                     {"node_timeout_seconds", seconds_json(settings.node_timeout)}}},
                   {"planner",
                    {{"policy", policy_name(settings.planner.policy)},
                     {"slack", settings.planner.slack},
                     {"budget_seconds", seconds_json(settings.planner.budget)},
                     {"window", settings.planner.window}}},
                   {"jobs",
                    {{"kill_grace_seconds", seconds_json(settings.kill_grace)},
                     {"cleanup_time_seconds", seconds_json(settings.cleanup_time)},
                     {"default_memory_per_cpu_mib", or_null(settings.default_memory_per_cpu)}}},
                   {"nodes", SettingsJson::array()},
                   {"queues", SettingsJson::object()},
                   {"licenses", SettingsJson::object()}};
  for (const NodeSettings& nodes : settings.nodes) all["nodes"].push_back(describe(nodes));
  for (const QueueSettings& queue : settings.queues) {
    all["queues"][queue.name] = describe(queue, queue.name == settings.default_queue);
  }
  for (const Counted& license : settings.licenses) all["licenses"][license.name] = license.count;
  add_site(all, settings.site);
  add_devices_and_roots(all, settings);
  add_rules(all, settings);
  add_hardware(all, settings);
  all["compatibility"]["pbs"] = settings.compatibility.pbs == Dialect::PbsPro ? "pro" : "torque";
  return all;
}

std::string one_line(const SettingsJson& value) {
  return value.dump(-1, ' ', false, SettingsJson::error_handler_t::replace);
}

}  // namespace

std::string verdict_json(const Result<Settings>& settings,
                         const std::vector<config::Finding>& findings) {
  SettingsJson list = SettingsJson::array();
  for (const config::Finding& finding : findings) {
    list.push_back({{"line", finding.line},
                    {"level", finding.is_note ? "note" : "warning"},
                    {"message", finding.message}});
  }
  const SettingsJson verdict =
      settings
          ? SettingsJson{{"valid", true}, {"findings", list}, {"settings", describe(*settings)}}
          : SettingsJson{{"valid", false}, {"error", settings.error().message}};
  return one_line(verdict);
}

std::string import_json(const Result<config::slurm::Imported>& imported) {
  if (!imported) return one_line({{"ok", false}, {"error", imported.error().message}});
  SettingsJson notes = SettingsJson::array();
  for (const config::slurm::Note& note : imported->notes) {
    notes.push_back(
        {{"file", note.place.file},
         {"line", note.place.line == 0 ? SettingsJson() : SettingsJson(note.place.line)},
         {"key", note.key},
         {"value", text_or_null(note.value)},
         {"kind", note.carried ? "differs" : "left_out"},
         {"message", note.advice}});
  }
  return one_line({{"ok", true},
                   {"configuration", imported->text},
                   {"notes", notes},
                   {"not_needed", imported->not_needed}});
}

}  // namespace rota::cli
