// The keys of the sections that concern hosts rather than the plan.
#include <array>

#include "config/keys.h"
#include "config/site_values.h"

namespace rota::config {
namespace {

constexpr auto kAccess = std::to_array<Key<SiteSettings>>({
    {"admins", [](auto& value, auto& to) { return set(to.admins, read_accounts(value)); }},
    {"public_jobs", [](auto& value, auto& to) { return set(to.public_jobs, read_flag(value)); }},
});

ContainmentSettings& limits(SiteSettings& site) { return site.jobs.containment; }

constexpr auto kContainment = std::to_array<Key<SiteSettings>>({
    {"cgroups", [](auto& value, auto& to) { return set(limits(to).cgroups, read_flag(value)); }},
    {"bind_cpus",
     [](auto& value, auto& to) { return set(limits(to).bind_cpus, read_flag(value)); }},
    {"private_tmp",
     [](auto& value, auto& to) { return set(limits(to).private_tmp, read_flag(value)); }},
    {"max_processes",
     [](auto& value, auto& to) { return set(limits(to).max_processes, read_count(value, 0)); }},
    {"scratch", [](auto& value, auto& to) { return set(limits(to).scratch, read_path(value)); }},
    {"reserved_memory",
     [](auto& value, auto& to) { return set(to.reserved_memory, read_size(value)); }},
    {"binds", [](auto& value, auto& to) { return set(limits(to).binds, read_binds(value)); }},
});

constexpr auto kHooks = std::to_array<Key<HookSettings>>({
    {"before_job", [](auto& value, auto& to) { return set(to.before_job, read_path(value)); }},
    {"after_job", [](auto& value, auto& to) { return set(to.after_job, read_path(value)); }},
    {"timeout",
     [](auto& value, auto& to) { return set(to.timeout, read_duration(value, kSecond)); }},
});

constexpr auto kHealth = std::to_array<Key<HealthSettings>>({
    {"interval",
     [](auto& value, auto& to) { return set(to.interval, read_duration(value, kSecond)); }},
    {"timeout",
     [](auto& value, auto& to) { return set(to.timeout, read_duration(value, kSecond)); }},
    {"after_jobs", [](auto& value, auto& to) { return set(to.after_jobs, read_flag(value)); }},
    {"mounts", [](auto& value, auto& to) { return set(to.mounts, read_paths(value)); }},
    {"min_free", [](auto& value, auto& to) { return set(to.min_free, read_disk_floors(value)); }},
    {"max_clock_skew",
     [](auto& value, auto& to) { return set(to.max_clock_skew, read_duration(value, kSecond)); }},
    {"scripts", [](auto& value, auto& to) { return set(to.scripts, read_paths(value)); }},
    {"suspect_time",
     [](auto& value, auto& to) { return set(to.suspect_time, read_duration(value, kZero)); }},
    {"notify_mail",
     [](auto& value, auto& to) { return set(to.notify_mail, read_mail_addresses(value)); }},
    {"notify_script",
     [](auto& value, auto& to) { return set(to.notify_script, read_path(value)); }},
});

constexpr auto kOperation = std::to_array<Key<Operation>>({
    {"description",
     [](auto& value, auto& to) { return set(to.description, read_description(value)); }},
    {"command", [](auto& value, auto& to) { return set(to.command, read_command(value)); }},
    {"as_root", [](auto& value, auto& to) { return set(to.as_root, read_flag(value)); }},
    {"timeout",
     [](auto& value, auto& to) { return set(to.timeout, read_duration(value, kSecond)); }},
});

constexpr auto kNetwork = std::to_array<Key<Network>>({
    {"subnet", [](auto& value, auto& to) { return set(to.subnet, read_subnet(value)); }},
    {"suffix", [](auto& value, auto& to) { return set(to.suffix, read_suffix(value)); }},
});

}  // namespace

std::span<const Key<SiteSettings>> access_keys() { return kAccess; }
std::span<const Key<SiteSettings>> containment_keys() { return kContainment; }
std::span<const Key<HookSettings>> hook_keys() { return kHooks; }
std::span<const Key<HealthSettings>> health_keys() { return kHealth; }
std::span<const Key<Operation>> operation_keys() { return kOperation; }
std::span<const Key<Network>> network_keys() { return kNetwork; }

}  // namespace rota::config
