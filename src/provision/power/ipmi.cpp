#include "provision/power/ipmi.h"

#include <array>

#include "provision/power/ipmitool.h"

namespace rota::provision {
namespace {

class IpmiLink : public BmcLink {
 public:
  IpmiLink(BmcAccess access, std::stop_token stop)
      : access_(std::move(access)), stop_(std::move(stop)) {}

  Result<PowerState> state() override {
    const Result<std::string> said = run({"chassis", "power", "status"});
    if (!said) return pass_on(said);
    if (said->find("Power is on") != std::string::npos) return PowerState::On;
    if (said->find("Power is off") != std::string::npos) return PowerState::Off;
    return fail(ErrorKind::System, "{} did not say whether the power is on", access_.where());
  }

  Result<void> press(PowerButton button) override {
    constexpr std::array kWords = {"on", "off", "soft", "reset"};
    return run({"chassis", "power", kWords.at(static_cast<std::size_t>(button))})
        .map([](const std::string& /*said*/) {});
  }

  Result<void> boot_from_network(bool uefi) override {
    std::vector<std::string> words = {"chassis", "bootdev", "pxe"};
    if (uefi) words.emplace_back("options=efiboot");
    return run(words).map([](const std::string& /*said*/) {});
  }

  // A BMC gives its sensors' records one at a time, and may have hundreds.
  Result<std::vector<Reading>> sensors() override {
    return run_ipmitool(access_, {"sdr", "elist"}, 3 * access_.timeout, stop_)
        .map(parse_ipmi_sensors);
  }

  Result<BmcAccess> console() override { return access_; }

 private:
  Result<std::string> run(const std::vector<std::string>& words) {
    return run_ipmitool(access_, words, access_.timeout, stop_);
  }

  BmcAccess access_;
  std::stop_token stop_;
};

}  // namespace

std::unique_ptr<BmcLink> link_by_ipmi(BmcAccess access, const std::stop_token& stop) {
  return std::make_unique<IpmiLink>(std::move(access), stop);
}

}  // namespace rota::provision
