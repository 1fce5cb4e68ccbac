// Who may have devices, and how many. A kind that no rule names is open to all.
#pragma once

#include "model/job.h"
#include "model/settings.h"

namespace rota::policy {

inline bool asks_for_devices(const Shape& shape) {
  return shape.gpus_per_node != 0 || shape.gpus_per_task != 0;
}
std::string_view device_kind(const Shape& shape);
std::string_view device_kind_on(const SiteSettings& site, const std::string& node);
// "2 GPUs", "1 fpga device".
std::string counted_devices(std::int64_t count, std::string_view kind);

bool has_device_rules(const Settings& settings, std::string_view kind);
// The user's own rule, else the first for one of their groups, else the one for everybody.
const DeviceRule* find_device_rule(const Settings& settings, const Job& job);
// How refusals name one of a rule's keys.
std::string name_limit(const DeviceRule& rule, std::string_view key);
// `count` is what the job would have in all.
Result<void> check_device_rights(const Settings& settings, const Job& job, std::int64_t count);

}  // namespace rota::policy
