// The keys of [power], with its pins, thresholds and stages.
#include <array>
#include <cmath>

#include "config/machine_sections.h"
#include "config/site_values.h"
#include "config/tables.h"
#include "model/hardware_words.h"
#include "model/power_settings.h"
#include "model/text.h"

namespace rota::config {
namespace {

Result<double> read_sensor_bound(const Value& value) {
  const std::optional<double> number = value.value<double>();
  if (value.is_number() && number && std::isfinite(*number)) return *number;
  return fail("write a number in the sensor's unit, without quotes, such as 85 or 27.5");
}

Result<std::string> read_required_path(const Value& value) {
  Result<std::string> path = read_path(value);
  if (path && path->empty()) return fail("it is empty; write a path, or leave the line out");
  return path;
}

Result<std::int64_t> read_console_size(const Value& value) {
  constexpr Mebibytes kMost = 1024;
  const Result<Mebibytes> size = read_memory(value);
  if (!size) return pass_on(size);
  if (*size > kMost) return fail("it must be at most \"1G\"");
  return *size * 1024 * 1024;
}

// As `openssl x509 -fingerprint -sha256` prints it, or without the colons.
Result<std::string> read_certificate_pin(const Value& value) {
  const Result<std::string> text = read_text(value, "9f86d0...");
  if (!text) return pass_on(text);
  std::string digits = lower_case(*text);
  std::erase(digits, ':');
  if (digits.size() == 64 && digits.find_first_not_of("0123456789abcdef") == std::string::npos) {
    return digits;
  }
  return fail("a pin is the 64 hexadecimal digits of a certificate's SHA-256 fingerprint");
}

// Their errors name lines of their own.
Result<void> read_afterwards(const Value& /*value*/, PowerSettings& /*power*/) { return {}; }

constexpr auto kPowerKeys = std::to_array<Key<PowerSettings>>({
    {"passwords",
     [](auto& value, auto& to) { return set(to.passwords, read_required_path(value)); }},
    {"user", [](auto& value, auto& to) { return set(to.user, read_text(value, "admin")); }},
    {"timeout",
     [](auto& value, auto& to) { return set(to.timeout, read_duration(value, kSecond)); }},
    {"parallel", [](auto& value, auto& to) { return set(to.parallel, read_count(value, 1, 128)); }},
    {"cipher_suite",
     [](auto& value, auto& to) { return set(to.cipher_suite, read_count(value, 1, 17)); }},
    {"boot",
     [](auto& value, auto& to) {
       return set(to.boot, read_enumerator<BootRequest>(value, kBootRequestWords));
     }},
    {"shutdown_time",
     [](auto& value, auto& to) { return set(to.shutdown_time, read_duration(value, kSecond)); }},
    {"authority", [](auto& value, auto& to) { return set(to.authority, read_path(value)); }},
    {"check_certificates",
     [](auto& value, auto& to) { return set(to.check_certificates, read_flag(value)); }},
    {"keep_consoles",
     [](auto& value, auto& to) { return set(to.keep_consoles, read_flag(value)); }},
    {"console_folder",
     [](auto& value, auto& to) { return set(to.console_folder, read_required_path(value)); }},
    {"console_size",
     [](auto& value, auto& to) { return set(to.console_bytes, read_console_size(value)); }},
    {"sensor_interval",
     [](auto& value, auto& to) { return set(to.sensor_interval, read_duration(value, kSecond)); }},
    {"readings", [](auto& value, auto& to) { return set(to.readings, read_count(value, 2)); }},
    {"room_script", [](auto& value, auto& to) { return set(to.room_script, read_command(value)); }},
    {"batch", [](auto& value, auto& to) { return set(to.batch, read_count(value, 1)); }},
    {"stagger", [](auto& value, auto& to) { return set(to.stagger, read_duration(value, kZero)); }},
    {"stage_time",
     [](auto& value, auto& to) { return set(to.stage_time, read_duration(value, kSecond)); }},
    {"pins", read_afterwards},
    {"thresholds", read_afterwards},
    {"stages", read_afterwards},
});

constexpr auto kThresholdKeys = std::to_array<Key<Threshold>>({
    {"kind",
     [](auto& value, auto& to) {
       return set(to.kind, read_enumerator<SensorKind>(value, kSensorKindWords));
     }},
    {"sensor", [](auto& value, auto& to) { return set(to.sensor, read_text(value, "CPU*")); }},
    {"nodes", [](auto& value, auto& to) { return set(to.nodes, read_hosts(value)); }},
    {"above", [](auto& value, auto& to) { return set(to.above, read_sensor_bound(value)); }},
    {"below", [](auto& value, auto& to) { return set(to.below, read_sensor_bound(value)); }},
    {"action",
     [](auto& value, auto& to) {
       return set(to.action, read_enumerator<SensorAction>(value, kSensorActionWords));
     }},
});

constexpr auto kStageKeys = std::to_array<Key<PowerStage>>({
    {"nodes", [](auto& value, auto& to) { return set(to.nodes, read_hosts(value)); }},
    {"start", [](auto& value, auto& to) { return set(to.start, read_command(value)); }},
    {"stop", [](auto& value, auto& to) { return set(to.stop, read_command(value)); }},
    {"ready", [](auto& value, auto& to) { return set(to.ready, read_command(value)); }},
});

Result<void> read_pins(const Value& value, PowerSettings& power) {
  return read_each_name(value, "write [power.pins], and NAME = \"FINGERPRINT\" on the lines below",
                        [&power](const std::string& name, const Value& entry) {
                          return set(power.pins[name], read_certificate_pin(entry));
                        });
}

Result<void> check_threshold(const Threshold& rule, const PowerSettings& power) {
  const bool bounded = rule.above || rule.below;
  if (bounded && !rule.kind) {
    return fail("has a bound, so it needs a line such as kind = \"temperature\"");
  }
  if (rule.above && rule.below && *rule.below >= *rule.above) {
    return fail("would hold for every reading; make below less than above");
  }
  if (rule.kind != SensorKind::Room) return {};
  if (!bounded) return fail("is for the room, so it needs a line such as above = 30");
  if (power.room_script.empty()) return fail("is for the room; name a room_script under [power]");
  return {};
}

Result<void> read_thresholds(const Value& value, PowerSettings& power) {
  const NamedTables<Threshold> form{"power.thresholds", kThresholdKeys, "action", R"("drain")"};
  if (auto read = read_named(value, form, power.thresholds); !read) return read;
  for (const Threshold& rule : power.thresholds) {
    if (const auto valid = check_threshold(rule, power); !valid) {
      return fail_at(*value.as_table()->get(rule.name),
                     compose("[power.thresholds.{}] {}", rule.name, valid.error().message));
    }
  }
  return {};
}

Result<void> read_stages(const Value& value, PowerSettings& power) {
  const NamedTables<PowerStage> form{"power.stages", kStageKeys};
  if (auto read = read_named(value, form, power.stages); !read) return read;
  std::map<std::string, std::string> stage_of;
  for (const PowerStage& stage : power.stages) {
    for (const std::string& node : stage.nodes) {
      const auto [earlier, first] = stage_of.emplace(node, stage.name);
      if (first) continue;
      return fail_at(*value.as_table()->get(stage.name),
                     compose("{} is in the stage {} too; keep it in one", node, earlier->second));
    }
  }
  return {};
}

constexpr auto kPowerTables = std::to_array<Key<PowerSettings>>(
    {{"pins", read_pins}, {"thresholds", read_thresholds}, {"stages", read_stages}});

}  // namespace

Result<void> read_power(const Value& value, Settings& settings) {
  PowerSettings power;
  // Every admin is shown this file, and backups hold it.
  if (const Value* secret = value.at_path("password").node()) {
    return fail_at(*secret, compose("passwords do not belong here; put them in {}, with mode 0600",
                                    power.passwords));
  }
  if (auto read = read_table<PowerSettings>(value, "[power]", kPowerKeys, power); !read)
    return read;
  for (const Key<PowerSettings>& key : kPowerTables) {
    const Value* inner = value.as_table()->get(key.name);
    if (inner == nullptr) continue;
    if (auto read = key.read(*inner, power); !read) return read;
  }
  settings.power = std::make_shared<const PowerSettings>(std::move(power));
  return {};
}

}  // namespace rota::config
