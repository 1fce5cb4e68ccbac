#include "policy/device_rules.h"

#include <algorithm>

#include "model/text.h"

namespace rota::policy {

std::string_view device_kind(const Shape& shape) {
  return shape.device_kind.empty() ? kGpuKind : shape.device_kind;
}

std::string_view device_kind_on(const SiteSettings& site, const std::string& node) {
  for (const DeclaredDevices& declared : site.devices) {
    if (std::ranges::count(declared.nodes, node) > 0) return declared.kind;
  }
  return kGpuKind;
}

std::string counted_devices(std::int64_t count, std::string_view kind) {
  return counted(count, kind == kGpuKind ? "GPU" : compose("{} device", kind));
}

bool has_device_rules(const Settings& settings, std::string_view kind) {
  return std::ranges::count(settings.device_rules, kind, &DeviceRule::kind) > 0;
}

const DeviceRule* find_device_rule(const Settings& settings, const Job& job) {
  const DeviceRule* of_group = nullptr;
  const DeviceRule* of_all = nullptr;
  for (const DeviceRule& rule : settings.device_rules) {
    if (rule.kind != device_kind(job.spec->shape)) continue;
    if (rule.who == "*") {
      of_all = &rule;
    } else if (!rule.who.starts_with('@')) {
      if (rule.who == job.owner.name) return &rule;
    } else if (of_group == nullptr &&
               std::ranges::count(job.owner_groups, rule.who.substr(1)) > 0) {
      of_group = &rule;
    }
  }
  return of_group != nullptr ? of_group : of_all;
}

std::string name_limit(const DeviceRule& rule, std::string_view key) {
  return compose("{} in the {} rule for {}", key, rule.kind, rule.who);
}

Result<void> check_device_rights(const Settings& settings, const Job& job, std::int64_t count) {
  const std::string_view kind = device_kind(job.spec->shape);
  if (!has_device_rules(settings, kind)) return {};
  const DeviceRule* rule = find_device_rule(settings, job);
  if (rule == nullptr) {
    return fail(ErrorKind::Denied,
                "no {} rule in [[device_access]] names {} or a group of theirs; ask an admin", kind,
                printable(job.owner.name));
  }
  for (const auto& [key, most] : {std::pair{"max_per_job", rule->max_per_job},
                                  {"max_per_user", rule->max_per_user},
                                  {"max_in_all", rule->max_in_all}}) {
    if (!most || count <= *most) continue;
    return fail(
        ErrorKind::Denied, "the job asks for {}, but {} is {}{}; {}", counted_devices(count, kind),
        name_limit(*rule, key), *most,
        cite(settings, compose("device_access.{}.{}", rule - settings.device_rules.data(), key)),
        *most == 0 ? "ask an admin" : "ask for fewer");
  }
  return {};
}

}  // namespace rota::policy
