#include "provision/power/thresholds.h"

#include <fnmatch.h>

#include <algorithm>

namespace rota::provision {
namespace {

bool can_tell(const Threshold& rule, const SensorReport& report, const Reading& reading) {
  // For the room, `nodes` says whom the action hits.
  const bool covered = report.machine.empty() || rule.nodes.empty() ||
                       std::ranges::count(rule.nodes, report.machine) > 0;
  const bool known = rule.above || rule.below ? reading.value.has_value()
                                              : reading.health != SensorHealth::Unknown;
  return covered && known && !report.off && rule.kind.value_or(reading.kind) == reading.kind &&
         ::fnmatch(rule.sensor.c_str(), reading.sensor.c_str(), FNM_CASEFOLD) == 0;
}

}  // namespace

bool is_past(const Threshold& rule, const SensorReport& report, const Reading& reading) {
  if (!can_tell(rule, report, reading)) return false;
  if (!rule.above && !rule.below) return reading.health == SensorHealth::Critical;
  return (rule.above && *reading.value > *rule.above) ||
         (rule.below && *reading.value < *rule.below);
}

std::vector<SensorAlarm> ThresholdCounter::take(const SensorReport& report,
                                                const PowerSettings& power) {
  if (report.off) machines_.erase(report.machine);
  if (!report.readings || report.off) return {};
  Counts& counts = machines_[report.machine];
  std::vector<SensorAlarm> alarms;
  // Some BMCs call every processor's sensor "Temp".
  std::map<std::string, int> namesakes;
  for (const Reading& reading : *report.readings) {
    const int which = namesakes[reading.sensor]++;
    for (const Threshold& rule : power.thresholds) {
      if (!can_tell(rule, report, reading)) continue;
      const Counts::key_type key{rule.name, reading.sensor, which};
      const bool past = is_past(rule, report, reading);
      if (past && ++counts[key] < power.readings) continue;
      counts.erase(key);
      if (!past) continue;
      alarms.push_back(
          {rule, report.machine,
           compose("threshold {}: {} reads {}", rule.name, reading.sensor, reading_text(reading))});
    }
  }
  return alarms;
}

}  // namespace rota::provision
