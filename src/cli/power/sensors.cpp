// `rota sensors`: what the BMCs and the room script read now.
#include "provision/power/sensors.h"

#include "cli/admin_commands.h"
#include "cli/json.h"
#include "cli/json_values.h"
#include "cli/output.h"
#include "cli/power/outcomes.h"
#include "cli/selection.h"
#include "cli/table.h"
#include "model/text.h"
#include "provision/power/thresholds.h"
#include "provision/site.h"

namespace rota::cli::admin {
namespace {

using provision::Reading;
using provision::SensorHealth;
using provision::SensorReport;

class SensorListing {
 public:
  SensorListing(const PowerSettings& power, bool only_problems)
      : power_(power), only_problems_(only_problems) {}

  void add(const SensorReport& report) {
    Json sensors = Json::array();
    const std::string source = report.machine.empty() ? "room" : report.machine;
    if (!report.readings) failures_.emplace_back(source, report.readings.error().message);
    for (const Reading& reading : report.readings.value_or(std::vector<Reading>{})) {
      std::vector<std::string> past;
      for (const Threshold& rule : power_.thresholds) {
        if (is_past(rule, report, reading)) past.push_back(rule.name);
      }
      const bool unwell = !report.off && reading.health > SensorHealth::Ok;
      if (only_problems_ && !unwell && past.empty()) continue;
      const std::string_view kind = provision::sensor_kind_name(reading.kind);
      const std::string_view health = sensor_health_name(reading.health);
      const bool says_more = reading.value || !reading.detail.empty();
      table_.add_row({source, kind, reading.sensor, says_more ? reading_text(reading) : "-",
                      report.off ? "off" : health, join(past, ",")});
      sensors.push_back({{"name", reading.sensor},
                         {"kind", kind},
                         {"value", number_or_null(reading.value)},
                         {"unit", text_or_null(reading.unit)},
                         {"health", health},
                         {"detail", text_or_null(reading.detail)},
                         {"thresholds", past}});
    }
    objects_.push_back(
        text_of({{"node", text_or_null(report.machine)},
                 {"off", report.off},
                 {"sensors", sensors},
                 {"error", text_or_null(report.readings ? "" : report.readings.error().message)}}));
  }

  int print(bool json) const {
    if (json) print_json_list(objects_);
    if (!json && !table_.empty()) table_.print();
    return report_bmc_failures(failures_);
  }

 private:
  const PowerSettings& power_;
  bool only_problems_;
  Table table_{{{"NODE"}, {"KIND"}, {"SENSOR"}, {"READING"}, {"HEALTH"}, {"PAST"}}};
  std::vector<std::string> objects_;
  std::vector<std::pair<std::string, std::string>> failures_;
};

}  // namespace

int sensors(const std::vector<std::string>& arguments) {
  bool json = false;
  bool problems = false;
  bool room = false;
  const client::Command command{
      .name = "rota sensors",
      .usage = "[OPTIONS] [HOSTS...]",
      .summary =
          "Reads temperatures, fans and power supplies from the machines' BMCs, and names the\n"
          "thresholds that each is past. With no hosts it reads all, and the room's sensors.",
      .options = {json_option(json),
                  {"problems", 'p', "", "only what is unwell or past a threshold",
                   client::set_flag(problems)},
                  {"room", 0, "", "the room's sensors, and no host that is not named",
                   client::set_flag(room)}}};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  const Result<provision::Site> site = provision::read_site(*cluster);
  if (!site) return report(site.error());
  const PowerSettings& power = provision::power_settings(site->settings);
  if (room && power.room_script.empty()) {
    return report({"this site reads no room sensors; name a room_script under [power]"});
  }
  const bool all = line->operands.empty() && !room;
  const Result<std::vector<Machine>> machines =
      all ? provision::with_bmcs(site->machines) : site->select(line->operands);
  if (!machines) return report(machines.error());
  if (machines->empty() && !line->operands.empty()) return report(empty_host_list(), kBadUsage);
  room = room || (all && !power.room_script.empty());
  if (!room && machines->empty()) {
    remark("No machine has a BMC; `rota node set NAME --bmc URL` gives one.");
  }

  SensorListing listing{power, problems};
  for (const SensorReport& one : provision::read_sensors(*machines, power)) listing.add(one);
  if (room) listing.add(provision::read_room(power));
  return listing.print(json);
}

}  // namespace rota::cli::admin
