// Every key of the configuration file. A new setting is one more entry in keys.cpp.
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

struct QueueEntry {
  QueueSettings settings;
  bool is_default = false;
};

std::span<const Key<Settings>> cluster_keys();
std::span<const Key<Settings>> planner_keys();
std::span<const Key<Settings>> jobs_keys();
std::span<const Key<NodeSettings>> node_keys();
std::span<const Key<QueueEntry>> queue_keys();

// The heading under which `key` is valid, such as "[jobs]". Empty if there is none.
std::string_view heading_of(std::string_view key);

}  // namespace rota::config
