// Every key of the configuration file. A new setting is one more entry in keys.cpp or
// site_keys.cpp.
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

// The headings under which `key` is valid, such as "[hooks] or [health]". Empty if there is none.
std::string heading_of(std::string_view key);

}  // namespace rota::config
