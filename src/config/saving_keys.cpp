// The keys of [power_saving].
#include <array>

#include "config/machine_sections.h"
#include "config/tables.h"
#include "model/saving_settings.h"

namespace rota::config {
namespace {

Result<std::vector<std::string>> read_sleepers(const Value& value) {
  Result<std::vector<std::string>> names = read_hosts(value);
  if (!names) return names;
  if (names->empty()) return fail("it names no node; leave the key out to mean all");
  std::ranges::sort(*names);
  return names;
}

Result<Duration> read_boot_time(const Value& value) {
  Result<Duration> time = read_duration(value, 5 * kSecond);
  if (time && *time > std::chrono::days{1}) return fail(R"(write at most "1d")");
  return time;
}

constexpr auto kPowerSaving = std::to_array<Key<SavingSettings>>({
    {"nodes", [](auto& value, auto& to) { return set(to.nodes, read_sleepers(value)); }},
    {"idle_time",
     [](auto& value, auto& to) { return set(to.idle_time, read_duration(value, kSecond)); }},
    {"boot_time", [](auto& value, auto& to) { return set(to.boot_time, read_boot_time(value)); }},
    {"stay_on", [](auto& value, auto& to) { return set(to.stay_on, read_count(value, 0)); }},
});

}  // namespace

Result<void> read_power_saving(const Value& value, Settings& settings) {
  SavingSettings saving;
  return read_table<SavingSettings>(value, "[power_saving]", kPowerSaving, saving).map([&] {
    settings.power_saving = std::make_shared<const SavingSettings>(std::move(saving));
  });
}

}  // namespace rota::config
