// The sensors of a Redfish chassis, in the older and the newer schemas.
#include <nlohmann/json.hpp>

#include "provision/power/redfish.h"
#include "provision/power/redfish_client.h"

namespace rota::provision {
namespace {

using RedfishVisitor = std::function<Result<void>(const nlohmann::json&)>;

Result<void> visit_linked(RedfishClient& client, const nlohmann::json& resource,
                          const char* pointer, const RedfishVisitor& visit) {
  for (const std::string& path : redfish_links(resource, pointer)) {
    const Result<nlohmann::json> linked = client.get(path);
    // Services link to parts that are not fitted.
    if (!linked && linked.error().kind == ErrorKind::NotFound) continue;
    if (auto visited = linked.and_then(visit); !visited) return visited;
  }
  return {};
}

Result<void> visit_collection(RedfishClient& client, const nlohmann::json& resource,
                              const char* pointer, const RedfishVisitor& visit) {
  constexpr int kMostPages = 100;
  std::string next;
  const auto visit_page = [&](const nlohmann::json& page) {
    next = redfish_text(page, "/Members@odata.nextLink");
    return visit_linked(client, page, "/Members", visit);
  };
  Result<void> visited = visit_linked(client, resource, pointer, visit_page);
  for (int pages = 1; visited && !next.empty(); ++pages) {
    if (pages == kMostPages) return fail("its BMC's list of sensors has no end; restart the BMC");
    visited = client.get(next).and_then(visit_page);
  }
  return visited;
}

class ChassisReadings {
 public:
  Result<void> add_thermal(const nlohmann::json& thermal) {
    for (const nlohmann::json& part : redfish_member(thermal, "/Temperatures")) {
      add(part, SensorKind::Temperature, "/ReadingCelsius", "C");
    }
    for (const nlohmann::json& part : redfish_member(thermal, "/Fans")) {
      const bool percent = redfish_text(part, "/ReadingUnits") == "Percent";
      add(part, SensorKind::Fan, "/Reading", percent ? "%" : "RPM");
    }
    return {};
  }

  Result<void> add_supply(const nlohmann::json& part) {
    add(part, SensorKind::Supply, "/LastPowerOutputWatts", "W");
    return {};
  }

  Result<void> add_sensor(const nlohmann::json& part) {
    const std::string type = redfish_text(part, "/ReadingType");
    if (type == "Temperature") add(part, SensorKind::Temperature, "/Reading", "C");
    if (type == "Rotational") add(part, SensorKind::Fan, "/Reading", "RPM");
    if (type == "Percent" && redfish_text(part, "/PhysicalContext") == "Fan") {
      add(part, SensorKind::Fan, "/Reading", "%");
    }
    return {};
  }

  std::vector<Reading> take() { return std::move(readings_); }

 private:
  void add(const nlohmann::json& part, SensorKind kind, const char* pointer, const char* unit) {
    if (!part.is_object() || redfish_text(part, "/Status/State") == "Absent") return;
    Reading& reading = readings_.emplace_back(Reading{kind});
    for (const char* name : {"/Name", "/FanName", "/MemberId", "/Id"}) {
      if (reading.sensor.empty()) reading.sensor = redfish_text(part, name);
    }
    const nlohmann::json& value = redfish_member(part, pointer);
    if (value.is_number() && redfish_text(part, "/Status/State") != "Disabled") {
      reading.value = value.get<double>();
      reading.unit = unit;
    }
    const std::string health = redfish_text(part, "/Status/Health");
    if (health == "OK") reading.health = SensorHealth::Ok;
    if (health == "Warning") reading.health = SensorHealth::Warning;
    if (health == "Critical") reading.health = SensorHealth::Critical;
  }

  std::vector<Reading> readings_;
};

}  // namespace

Result<std::vector<Reading>> read_redfish_chassis(RedfishClient& client, const std::string& path) {
  const Result<nlohmann::json> chassis = client.get(path);
  if (!chassis) return pass_on(chassis);
  ChassisReadings readings;
  const auto thermal = [&](const nlohmann::json& part) { return readings.add_thermal(part); };
  const auto sensor = [&](const nlohmann::json& part) { return readings.add_sensor(part); };
  const auto supply = [&](const nlohmann::json& part) { return readings.add_supply(part); };
  const auto power = [&](const nlohmann::json& whole) -> Result<void> {
    for (const nlohmann::json& part : redfish_member(whole, "/PowerSupplies")) (void)supply(part);
    return {};
  };
  const auto subsystem = [&](const nlohmann::json& whole) {
    return visit_collection(client, whole, "/PowerSupplies", supply);
  };
  const Result<void> cooling = chassis->contains("Thermal")
                                   ? visit_linked(client, *chassis, "/Thermal", thermal)
                                   : visit_collection(client, *chassis, "/Sensors", sensor);
  if (!cooling) return pass_on(cooling);
  const Result<void> supplies = chassis->contains("Power")
                                    ? visit_linked(client, *chassis, "/Power", power)
                                    : visit_linked(client, *chassis, "/PowerSubsystem", subsystem);
  return supplies.map([&] { return readings.take(); });
}

}  // namespace rota::provision
