#include "provision/power/redfish.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/machine_text.h"
#include "model/text.h"
#include "provision/power/redfish_client.h"

namespace rota::provision {
namespace {

// The first of the reset types that would do which the system allows. If it lists none, it is
// tried.
std::string reset_type(const nlohmann::json& action, PowerButton button) {
  const std::vector<std::vector<std::string>> types = {{"On", "ForceOn", "PushPowerButton"},
                                                       {"ForceOff"},
                                                       {"GracefulShutdown", "PushPowerButton"},
                                                       {"ForceRestart", "PowerCycle"}};
  const std::vector<std::string>& fitting = types.at(static_cast<std::size_t>(button));
  const nlohmann::json& allowed = redfish_member(action, "/ResetType@Redfish.AllowableValues");
  for (const std::string& type : fitting) {
    if (std::count(allowed.begin(), allowed.end(), type) > 0) return type;
  }
  return fitting.front();
}

class RedfishLink : public BmcLink {
 public:
  RedfishLink(BmcAccess access, std::stop_token stop)
      : access_(std::move(access)), stop_(std::move(stop)), path_(access_.bmc.path) {}

  Result<PowerState> state() override {
    RedfishClient client{access_, stop_};
    const Result<nlohmann::json> system = read_system(client);
    if (!system) return pass_on(system);
    const std::string state = redfish_text(*system, "/PowerState");
    if (!state.empty()) return state == "Off" ? PowerState::Off : PowerState::On;
    return fail(ErrorKind::System, "{} did not say whether the power is on", access_.where());
  }

  Result<void> press(PowerButton button) override {
    RedfishClient client{access_, stop_};
    const Result<nlohmann::json> system = read_system(client);
    if (!system) return pass_on(system);
    const nlohmann::json& action = redfish_member(*system, "/Actions/#ComputerSystem.Reset");
    const std::string target = redfish_text(action, "/target");
    if (target.empty()) return fail("{} offers no way to switch it", access_.where());
    return client.post(target, {{"ResetType", reset_type(action, button)}});
  }

  Result<void> boot_from_network(bool uefi) override {
    RedfishClient client{access_, stop_};
    if (const auto system = read_system(client); !system) return pass_on(system);
    nlohmann::json boot = {{"BootSourceOverrideEnabled", "Once"},
                           {"BootSourceOverrideTarget", "Pxe"}};
    if (uefi) boot["BootSourceOverrideMode"] = "UEFI";
    return client.patch(path_, {{"Boot", boot}});
  }

  Result<std::vector<Reading>> sensors() override {
    RedfishClient client{access_, stop_};
    const Result<nlohmann::json> system = read_system(client);
    if (!system) return pass_on(system);
    std::vector<Reading> all;
    for (const std::string& chassis : redfish_links(*system, "/Links/Chassis")) {
      const Result<std::vector<Reading>> readings = read_redfish_chassis(client, chassis);
      if (!readings) return pass_on(readings);
      all.insert(all.end(), readings->begin(), readings->end());
    }
    return all;
  }

  // Redfish has no console of its own. It says where the BMC offers IPMI's.
  Result<BmcAccess> console() override {
    RedfishClient client{access_, stop_};
    Result<nlohmann::json> resource = read_system(client);
    const Failure none = fail(
        ErrorKind::NotFound,
        "{} offers no serial-over-LAN for it alone; enable IPMI over LAN there", access_.where());
    for (const char* link : {"/Links/ManagedBy", "/NetworkProtocol"}) {
      if (!resource) return pass_on(resource);
      const std::vector<std::string> paths = redfish_links(*resource, link);
      if (paths.empty() || redfish_links(*resource, "/Links/ManagerForServers").size() > 1) {
        return none;
      }
      resource = client.get(paths.front());
    }
    if (!resource) return pass_on(resource);
    if (redfish_member(*resource, "/IPMI/ProtocolEnabled") != true) return none;
    const nlohmann::json& port = redfish_member(*resource, "/IPMI/Port");
    BmcAccess ipmi = access_;
    ipmi.bmc = {.protocol = BmcProtocol::Ipmi, .host = access_.bmc.host, .user = access_.bmc.user};
    ipmi.bmc.port = port.is_number_unsigned() ? port.get<std::uint16_t>() : bmc_port(ipmi.bmc);
    return ipmi;
  }

 private:
  Result<nlohmann::json> read_system(RedfishClient& client) {
    if (path_.empty()) {
      const Result<nlohmann::json> systems = client.get("/redfish/v1/Systems");
      if (!systems) return pass_on(systems);
      const std::vector<std::string> paths = redfish_links(*systems, "/Members");
      if (paths.empty()) return fail("{} has no system; check its address", access_.where());
      if (paths.size() > 1) {
        return fail("{} has {} systems; end its URL with the path of one, such as {}",
                    access_.where(), paths.size(),
                    in_quotes(access_.without_password(paths.front())));
      }
      path_ = paths.front();
    }
    return client.get(path_);
  }

  BmcAccess access_;
  std::stop_token stop_;
  std::string path_;  // Of the system.
};

}  // namespace

std::unique_ptr<BmcLink> link_by_redfish(BmcAccess access, const std::stop_token& stop) {
  return std::make_unique<RedfishLink>(std::move(access), stop);
}

}  // namespace rota::provision
