#include "config/config.h"
#include "refusal.h"

namespace rota::config {
namespace {

Result<Settings> parse_devices(const std::string& text) { return parse_settings(text, "f"); }

const std::string kOneFpga =
    "[[devices]]\nkind = 'FPGA'\nnodes = 'n1'\nfiles = ['/dev/a', ['/dev/b', '/dev/c']]\n";

TEST_CASE("declared devices get a variable, and may have several files") {
  const DeclaredDevices devices = parse_devices(kOneFpga).value().site.devices.at(0);
  CHECK((devices.kind == "fpga" && devices.variable == "FPGA_VISIBLE_DEVICES"));
  CHECK((devices.files.size() == 2 && devices.files[1].size() == 2));
}

TEST_CASE("devices and rules that contradict each other are refused with their line") {
  CHECK_REFUSED(parse_devices(kOneFpga + kOneFpga), "f:5: n1 is in an earlier");
  CHECK_REFUSED(parse_devices(kOneFpga + "ids = ['x']"), "ids must name each device");
  CHECK_REFUSED(parse_devices(kOneFpga + "variable = 'A=B'"), "cannot name a variable");
  CHECK_REFUSED(parse_devices("[[devices]]\nfiles = ['/dev/a', '/dev/a']"), "named twice");
  CHECK_REFUSED(parse_devices("[devices]\nnodes = 'n1'"), "two brackets");
  CHECK_REFUSED(parse_devices("[[device_access]]\nmax_per_job = 1"), "for nobody");
  CHECK_REFUSED(parse_devices(kOneFpga + "[[device_access]]\nwho = '*'\nkind = 'fpag'"),
                "f:5: no [[devices]] has the kind fpag");
}

TEST_CASE("a sealed queue needs pseudo-users, and a build queue must be sealed") {
  CHECK(parse_devices("[sealing]\nuids = '700000-700009'").value().sealing.uids == 10);
  CHECK_REFUSED(parse_devices("\n[queues.q]\nsealed = true"), "f:2: the queue q is sealed");
  CHECK_REFUSED(parse_devices("[queues.q]\nbuild = true"), "add sealed = true");
  CHECK_REFUSED(parse_devices("[queues.q]\nroot = 'r'"), "there is no [roots.r]");
  for (const std::string range : {"0-9", "60000-70000", "9000-8000", "9000", "9000-9999999999"}) {
    CHECK_REFUSED(parse_devices("[sealing]\nuids = '" + range + "'"), "not a range of spare uids");
  }
}

}  // namespace
}  // namespace rota::config
