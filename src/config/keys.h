// Every key of the configuration file. A new setting is one more entry in keys.cpp,
// site_keys.cpp or rule_sections.cpp.
#pragma once

#include <span>
#include <string_view>

#include "config/values.h"

namespace rota::config {

template <typename Target>
struct Key {
  std::string_view name;
  Result<void> (*read)(const Value& value, Target& target);
};

inline constexpr Duration kZero{0};
inline constexpr Duration kSecond = std::chrono::seconds{1};

template <typename Target, typename T>
Result<void> set(Target& target, Result<T> value) {
  if (!value) return pass_on(value);
  target = static_cast<Target>(std::move(*value));
  return {};
}

struct QueueEntry {
  QueueSettings settings;
  bool is_default = false;
};

struct ProjectEntry {
  std::string name;
  Project project;
  bool has_period = false;
};

std::span<const Key<Settings>> cluster_keys();
std::span<const Key<Settings>> planner_keys();
std::span<const Key<Settings>> jobs_keys();
std::span<const Key<NodeSettings>> node_keys();
std::span<const Key<QueueEntry>> queue_keys();
std::span<const Key<SiteSettings>> access_keys();
std::span<const Key<SiteSettings>> containment_keys();
std::span<const Key<HookSettings>> hook_keys();
std::span<const Key<HealthSettings>> health_keys();
std::span<const Key<Operation>> operation_keys();
std::span<const Key<Network>> network_keys();
std::span<const Key<CcmSettings>> ccm_keys();
std::span<const Key<SiteLibrary>> library_keys();
std::span<const Key<DeclaredDevices>> device_keys();
std::span<const Key<DeviceRule>> device_rule_keys();
std::span<const Key<SealingSettings>> sealing_keys();
std::span<const Key<RootImage>> root_keys();
std::span<const Key<Right>> right_keys();
std::span<const Key<PrioritySettings>> priority_keys();
std::span<const Key<ProjectEntry>> project_keys();
std::span<const Key<AccountingSettings>> accounting_keys();
std::span<const Key<NoticeSettings>> notice_keys();
std::span<const Key<CompatibilitySettings>> compatibility_keys();

// These two check the table that was read last, and fill in what it left out.
Result<void> finish_devices(std::vector<DeclaredDevices>& all);
Result<void> finish_device_rule(std::vector<DeviceRule>& all);
// These two need the whole file.
Result<void> check_rule_kind(const Settings& settings, const DeviceRule& rule);
Result<void> check_queue_isolation(const Settings& settings, const QueueSettings& queue);

// The headings under which `key` is valid, such as "[hooks] or [health]". Empty if there is none.
std::string heading_of(std::string_view key);

}  // namespace rota::config
