// BmcLink: one machine's BMC, whichever its protocol. It keeps no connection between calls, and one
// thread uses it at a time. Denied means that the BMC refused the user or the password.
#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "provision/power/passwords.h"
#include "provision/power/power.h"
#include "provision/power/reading.h"

namespace rota::provision {

// How long a duty leaves a BMC alone that refused its password, since a few tries lock an account.
inline constexpr Duration kPauseWhenRefused = std::chrono::minutes{15};

struct BmcAccess {
  Bmc bmc;  // With the user and port filled in.
  std::string password;
  Duration timeout{};
  std::optional<std::int32_t> cipher_suite;
  std::string authority;
  std::string pin;
  bool check_certificate = true;
  bool operator==(const BmcAccess&) const = default;

  std::string where() const;  // "the BMC URL".
  // For whatever a BMC or ipmitool said, before it goes into an error.
  std::string without_password(std::string text) const;
};

Result<BmcAccess> bmc_access(const Machine& machine, const PowerSettings& power,
                             const Result<Passwords>& passwords);

enum class PowerButton : std::uint8_t { On, Off, Shutdown, Reset };

class BmcLink {
 public:
  virtual ~BmcLink() = default;

  // A machine on its way up or down is on.
  virtual Result<PowerState> state() = 0;
  // Returns when the BMC has taken the order, which may be before it acts.
  virtual Result<void> press(PowerButton button) = 0;
  // For the next boot only.
  virtual Result<void> boot_from_network(bool uefi) = 0;
  virtual Result<std::vector<Reading>> sensors() = 0;
  // How ipmitool reaches the serial console.
  virtual Result<BmcAccess> console() = 0;
};

// Sends nothing yet. `stop` cuts its calls short.
std::unique_ptr<BmcLink> link_to_bmc(BmcAccess access, const std::stop_token& stop);

}  // namespace rota::provision
