#include <doctest/doctest.h>

#include "node/agent/devices/inventory.h"

namespace rota::node {

TEST_CASE("a status command's lines are read leniently, and what is wrong stays unknown") {
  DeviceStatus device;
  read_status_lines(
      "hello\r\n ID = a,b\r\nutilization=37 %\nwatts=12.5\nmemory_used=lots\n"
      "memory_total=2G\nmodel=\x1b[2J",
      device);
  CHECK((device.id == "a_b" && device.utilisation == 37U && device.milliwatts == 12'500U));
  CHECK((!device.memory_used && device.memory_total == 2048));
  CHECK(device.model.find('\x1b') == std::string::npos);
  read_status_lines("utilisation=101", device);
  CHECK_FALSE(device.utilisation);
}

TEST_CASE("a device that vanishes keeps its index until the node boots again") {
  const DeviceStatus first{.id = "x", .kind = "gpu", .files = {"/dev/a"}};
  const DeviceStatus second{.id = "x", .kind = "gpu", .files = {"/dev/b"}};
  DeviceInventory inventory;
  inventory.merge({first, second}, "boot", "n1");
  CHECK(inventory.devices.at(1).id == "n1-gpu1");
  inventory.merge({second}, "boot", "n1");
  CHECK(
      (inventory.devices.at(0).readiness == Readiness::Lost && inventory.devices.at(1).index == 1));
  inventory.merge({second}, "next boot", "n1");
  CHECK(inventory.devices.size() == 1);
}

}  // namespace rota::node
