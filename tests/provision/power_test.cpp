#include <doctest/doctest.h>

#include "config/config.h"
#include "provision/power/brief_run.h"
#include "provision/power/ipmi.h"
#include "provision/power/thresholds.h"
#include "refusal.h"

namespace rota::provision {
namespace {

Result<PowerSettings> power_from(const std::string& text) {
  return config::parse_settings("[power]\n" + text, "f").map(power_settings);
}

TEST_CASE("a mistake under [power] names its line and its cure") {
  CHECK_REFUSED(power_from("pasword = 'x'"), "f:2: [power] has no key 'pasword'");
  CHECK_REFUSED(power_from("password = 'x'"), "f:2: passwords do not belong here");
  CHECK_REFUSED(power_from("readings = 1"), "f:2: readings: ");
  CHECK_REFUSED(power_from("parallel = 0"), "from 1 to 128");
  CHECK_REFUSED(power_from("cipher_suite = 18"), "from 1 to 17");
  CHECK_REFUSED(power_from("pins.n1 = 'abc'"), "f:2: n1: a pin is the 64");
  const std::string rule = "[power.thresholds.hot]\naction = 'drain'\n";
  CHECK_REFUSED(power_from(rule + "above = 80"), "f:2: [power.thresholds.hot] has a bound");
  CHECK_REFUSED(power_from(rule + "above = '80C'"), "f:4: above: write a number");
  CHECK_REFUSED(power_from(rule + "kind = 'fans'"), "did you mean fan?");
  CHECK_REFUSED(power_from(rule + "kind = 'fan'\nabove = 1\nbelow = 2"), "every reading");
  CHECK_REFUSED(power_from(rule + "kind = 'room'\nabove = 1"), "name a room_script");
  CHECK_REFUSED(power_from("[power.thresholds.hot]"), "has no action");
  CHECK_REFUSED(power_from("[power.stages.a]\nnodes = 'n[1-2]'\n[power.stages.b]\nnodes = 'n2'"),
                "f:4: n2 is in the stage a too");
}

TEST_CASE("stages keep the file's order") {
  CHECK(power_from("[power.stages.z]\n[power.stages.a]")->stages.front().name == "z");
}

TEST_CASE("a machine's own password beats the site's, however the file was saved") {
  const auto passwords =
      Passwords::parse("\xEF\xBB\xBF# BMCs\r\nn[1-2]\t a #b \r\n\r\n* c\r\n", "f");
  REQUIRE(passwords);
  CHECK(passwords->of("n2") == "a #b");
  CHECK(passwords->of("n3") == "c");
}

TEST_CASE("a mistake in the file of passwords is not quoted") {
  for (const char* text : {"hunter2", "hunter2[ x", "hunter2 a\nhunter2 b", "* hunter2\tx",
                           "* hunter2\xE9", "* hunter2\u00A0"}) {
    const auto passwords = Passwords::parse(text, "f");
    CHECK_REFUSED(passwords, "f:");
    CHECK(test::refusal(passwords).find("hunter") == std::string::npos);
  }
}

TEST_CASE("IPMI sensors are judged by the states that they assert, and not by those they could") {
  const std::vector<Reading> readings = parse_ipmi_sensors(R"(
Sensor ID              : PS1: Status (0xc8)
 Sensor Type (Discrete): Power Supply (0x08)
 Sensor Reading        : 0h
 States Asserted       : Power Supply
                         [Presence detected]
 Assertions Enabled    : Power Supply
                         [Failure detected]

Sensor ID              : Redundancy (0xc9)
 Sensor Type (Discrete): Power Unit (0x09)
 States Asserted       : Redundancy State
                         [Redundancy Lost]

Sensor ID              : Fan 4 (0x44)
 Sensor Type (Threshold)  : Fan (0x04)
 Sensor Reading        : No Reading
 Status                : Not Available

Sensor ID              : 12V (0x30)
 Sensor Type (Threshold)  : Voltage (0x02)
 Sensor Reading        : 12.1 (+/- 0) Volts

Sensor ID              : Margin (0x2)
 Sensor Type (Threshold)  : Temperature (0x01)
 Sensor Reading        : -4.500 (+/- 0.500) degrees C
 Status                : Upper Non-Critical
)");
  std::vector<std::string> lines;
  lines.reserve(readings.size());
  for (const Reading& one : readings) {
    lines.push_back(
        compose("{}|{}|{}", one.sensor, reading_text(one), sensor_health_name(one.health)));
  }
  CHECK(lines == std::vector<std::string>{"PS1: Status|presence detected|ok",
                                          "Redundancy|redundancy lost|warning",
                                          "Fan 4|unknown|unknown", "Margin|-4.5 C|warning"});
}

// A letter for each round: h is hot, c cool, ? no value, ! no answer, and o hot but off. Gives an
// A for each round with an alarm.
std::string alarms_for(std::string_view rounds) {
  const PowerSettings power{
      .thresholds = {{.name = "hot", .kind = SensorKind::Temperature, .above = 85}}};
  ThresholdCounter counter;
  std::string alarms;
  for (const char round : rounds) {
    Reading reading{SensorKind::Temperature, "Temp", round == 'c' ? 85 : 86};
    if (round == '?') reading.value.reset();
    // A cool sensor of the same name hides nothing.
    SensorReport report{"n1", std::vector{reading, {SensorKind::Temperature, "Temp", 30}},
                        round == 'o'};
    if (round == '!') report.readings = fail("no answer");
    alarms += counter.take(report, power).empty() ? '.' : 'A';
  }
  return alarms;
}

TEST_CASE("a threshold acts on readings in a row, and failed ones count neither way") {
  CHECK(alarms_for("hhhhhh") == "..A..A");
  CHECK(alarms_for("hhchhchc") == "........");
  CHECK(alarms_for("!!!???h!!?") == "..........");
  CHECK(alarms_for("h!h?h") == "....A");
  CHECK(alarms_for("hhooohh") == ".......");
}

TEST_CASE("a bad line of the room script spoils no other") {
  const auto readings = parse_room_readings(
      "\xEF\xBB\xBF"
      "a 21,5 C\r\nb\t+22.5 % RH\r\nc nan\n");
  REQUIRE(readings);
  CHECK(reading_text(readings->at(0)).starts_with("'21,5' is not a number"));
  CHECK(reading_text(readings->at(1)) == "22.5 % RH");
  CHECK(!readings->at(2).value);
  CHECK_REFUSED(parse_room_readings("\n"), "printed nothing");
}

TEST_CASE("a site's script is ended when it hangs or floods") {
  CHECK_REFUSED(run_site_script({"sleep", "600"}, Duration{10}, {}), "did not end within");
  CHECK_REFUSED(run_site_script({"yes"}, std::chrono::minutes{1}, {}), "printed over 1 MiB");
}

}  // namespace
}  // namespace rota::provision
