#include "model/machine_text.h"

#include "refusal.h"

namespace rota::test {
namespace {

TEST_CASE("every usual form of a MAC address gives the same") {
  for (const char* text :
       {"52:54:00:ab:0d:ef", "52-54-00-AB-0D-EF", "5254.00ab.0def", "525400AB0DEF",
        " 52:54:0:ab:d:ef ", "525400-ab0def", "52 54 00 ab 0d ef"}) {
    CAPTURE(text);
    CHECK(parse_mac(text).value_or("") == "52:54:00:ab:0d:ef");
  }
}

TEST_CASE("what is no port's MAC address is refused") {
  for (const char* text : {"", ":", "52:54:00:ab:cd", "52:54:00:ab:cd:ef:01", "52:54:00:ab:cd:eg",
                           "5:254:00:ab:cd:ef", "52:54-00:ab:cd:ef", "52:54:00:ab:cd:ef:"}) {
    CAPTURE(text);
    CHECK_REFUSED(parse_mac(text), "not a MAC address");
  }
  CHECK_REFUSED(parse_mac("ff:ff:ff:ff:ff:ff"), "no single port");
  CHECK_REFUSED(parse_mac("00:00:00:00:00:00"), "no single port");
}

TEST_CASE("an IPv4 address has four decimal numbers") {
  CHECK(format_ipv4(parse_ipv4("010.001.000.011").value()) == "10.1.0.11");
  for (const char* text : {"10.1.0", "10.1.0.256", "10.1..1", "fd00::1", ""})
    CHECK_REFUSED(parse_ipv4(text), "not an IPv4 address");
  CHECK_REFUSED(parse_ipv4("224.0.0.1"), "no single host");
}

TEST_CASE("a BMC's address is read and written alike") {
  for (const char* text : {"", "ipmi://10.2.0.1", "ipmi://root@n1-bmc:9001", "ipmi://[fd00::1]:623",
                           "redfish://chassis:8443/redfish/v1/Systems/System.Embedded.1"}) {
    CHECK(format_bmc(parse_bmc(text).value()) == text);
  }
  CHECK(format_bmc(parse_bmc("N1-BMC").value()) == "ipmi://n1-bmc");
  CHECK(format_bmc(parse_bmc("redfish://[FD00:0::1]/").value()) == "redfish://[fd00::1]");
  CHECK(bmc_port(parse_bmc("redfish://n1-bmc").value()) == 443);
  CHECK_REFUSED(parse_bmc("ipmi://n1:70000"), "port");
  CHECK_REFUSED(parse_bmc("ipmi://-oProxy"), "no host");
  CHECK_REFUSED(parse_bmc("https://n1"), "redfish://HOST");
}

TEST_CASE("a password in a BMC's address is refused, and not repeated") {
  for (const char* text :
       {"ipmi://root:hunter2@n1", "root:hunter2@n1", "redfish://a:b/hunter2@n1"}) {
    CHECK_REFUSED(parse_bmc(text), "password file");
    CHECK(refusal(parse_bmc(text)).find("hunter2") == std::string::npos);
  }
}

TEST_CASE("no member of a machine can break out of a generated file") {
  CHECK(check_machine({.image = "base@3", .disk = "/dev/disk/by-path/pci-0000:00:1f.2-ata-1"}));
  CHECK_REFUSED(check_machine({.node_class = "../etc"}), "cannot name a class");
  CHECK_REFUSED(check_machine({.image = "a\nshell"}), "cannot name an image");
  CHECK_REFUSED(check_machine({.disk = "sda"}), "/dev/sda");
  CHECK_REFUSED(check_machine({.storage = "/dev/sda init=/bin/sh"}), "not a device");
  CHECK_REFUSED(check_machine({.mac = "52-54-00-AB-CD-EF"}), "usual form");
}

TEST_CASE("machines are chosen by names and addresses, each once") {
  const std::vector<Machine> machines = {
      {"n1", "52:54:00:00:00:01", "10.1.0.1"}, {"n2", "52:54:00:00:00:02", "10.1.0.2"}, {"n3"}};
  const std::vector<Machine> chosen =
      select_machines(machines, {"52:54:00:00:00:02,n[3,2]", "10.1.0.1", "5254.0000.0001"}).value();
  CHECK(chosen == std::vector{machines[1], machines[2], machines[0]});
  CHECK_REFUSED(select_machines(machines, {"n[1-4]"}), "no machine 'n4'");
  CHECK(find_machine(machines, "") == nullptr);
}

}  // namespace
}  // namespace rota::test
