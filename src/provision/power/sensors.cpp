#include "provision/power/sensors.h"

#include "config/source_text.h"
#include "model/text.h"
#include "provision/power/bmc_link.h"
#include "provision/power/brief_run.h"
#include "provision/power/parallel.h"

namespace rota::provision {
namespace {

std::string_view take_room_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  line = trim(line.substr(word.size()));
  return word;
}

SensorReport read_one_bmc(const std::string& name, const Result<BmcAccess>& access,
                          const std::stop_token& stop) {
  if (!access) return {name, pass_on(access)};
  const std::unique_ptr<BmcLink> link = link_to_bmc(*access, stop);
  SensorReport report{name, link->sensors()};
  if (!report.readings) return report;
  // Afterwards, so that a machine which went off meanwhile counts as off.
  const Result<PowerState> state = link->state();
  if (!state) return {name, pass_on(state)};
  report.off = *state == PowerState::Off;
  // Else it would pass for healthy, though no threshold can guard it.
  if (report.readings->empty() && !report.off) {
    return {name, fail("{} lists no temperature, fan or power supply; look at its sensors there",
                       access->where())};
  }
  return report;
}

}  // namespace

std::vector<SensorReport> read_sensors(const std::vector<Machine>& machines,
                                       const PowerSettings& power, const std::stop_token& stop) {
  const Result<Passwords> passwords = Passwords::read(power.passwords);
  std::vector<SensorReport> reports(machines.size());
  for_each_bmc(machines.size(), power.parallel, [&](std::size_t index) {
    const Machine& machine = machines[index];
    reports[index] = read_one_bmc(machine.name, bmc_access(machine, power, passwords), stop);
  });
  return reports;
}

SensorReport read_room(const PowerSettings& power, const std::stop_token& stop) {
  return {
      .readings =
          run_site_script(power.room_script, power.timeout, stop).and_then(parse_room_readings)};
}

Result<std::vector<Reading>> parse_room_readings(std::string_view text) {
  const Result<std::string> clean = config::normalise(text);
  if (!clean) return fail("the room script must print UTF-8; line {}", clean.error().message);
  std::vector<Reading> readings;
  for (std::string_view line : split(*clean, '\n')) {
    line = trim(line);
    if (line.empty() || line.starts_with('#')) continue;
    Reading& reading =
        readings.emplace_back(Reading{SensorKind::Room, std::string{take_room_word(line)}});
    const std::string_view value = take_room_word(line);
    reading.value = parse_sensor_value(value);
    if (reading.value) {
      reading.unit = line;
      reading.health = SensorHealth::Ok;
    } else {
      reading.detail =
          compose("{} is not a number; print a line such as `aisle 21.5 C`", in_quotes(value));
    }
  }
  if (readings.empty())
    return fail("the room script printed nothing; print NAME VALUE on each line");
  return readings;
}

std::vector<Machine> with_bmcs(std::vector<Machine> machines) {
  std::erase_if(machines,
                [](const Machine& machine) { return machine.bmc.protocol == BmcProtocol::None; });
  return machines;
}

}  // namespace rota::provision
