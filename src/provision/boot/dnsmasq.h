// Dnsmasq: a child process that answers DHCP for the known machines, and gives them iPXE by TFTP.
#pragma once

#include <sys/types.h>

#include <set>
#include <string>
#include <vector>

#include "model/boot_settings.h"
#include "model/machine.h"
#include "os/descriptor.h"

namespace rota::provision {

class Dnsmasq {
 public:
  // `folder` gets its files, and must be open to everybody, since dnsmasq gives up root.
  explicit Dnsmasq(std::string folder) : folder_(std::move(folder)) {}
  Dnsmasq(const Dnsmasq&) = delete;
  Dnsmasq& operator=(const Dnsmasq&) = delete;
  ~Dnsmasq() { stop(); }

  // Starts, reloads or restarts it as need be. Call it again and again.
  Result<void> serve(const BootSettings& boot, const std::vector<Machine>& machines);
  void stop();

  // Reads its log for `time`, and gives the MAC addresses that asked in vain. It must be called
  // often, or dnsmasq drops lines.
  std::set<std::string> listen(Duration time);

 private:
  Result<void> start(const BootSettings& boot);
  void end_orphan() const;
  Result<void> write_hosts() const;
  std::string hosts_option() const;

  std::string folder_;
  std::vector<std::string> arguments_;
  std::set<std::string> hosts_;  // The lines of its file.
  pid_t process_ = 0;
  os::Descriptor log_;
  std::string unread_;  // The start of a line.
};

}  // namespace rota::provision
