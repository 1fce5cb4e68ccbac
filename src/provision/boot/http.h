// BootServer: what booting machines ask of the head over HTTP. docs/boot.md lists the requests.
//
// A caller is the machine that has its address. That can be forged, so the token and the secret
// files go out only once for each arming, and only to a port that takes root.
#pragma once

#include <memory>
#include <string>

#include "model/boot_settings.h"
#include "provision/boot/boots.h"
#include "provision/boot/status.h"

namespace rota::provision {

// So that a duty is never long in stopping.
inline constexpr Duration kBootPatience = std::chrono::seconds{5};

// Serves until it is destroyed.
class BootServer {
 public:
  virtual ~BootServer() = default;
  // Names the callers from now on.
  virtual void know(const std::vector<Machine>& machines) = 0;
};

// `socket` is the agent's. `boots` must outlive the server.
Result<std::unique_ptr<BootServer>> start_boot_server(const BootSettings& settings,
                                                      const std::string& socket, Boots& boots);

}  // namespace rota::provision
