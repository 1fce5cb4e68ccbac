// SerialSession: one machine's serial console, through `ipmitool sol activate`.
#pragma once

#include <sys/types.h>

#include <memory>
#include <stop_token>
#include <string>

#include "os/descriptor.h"
#include "os/spawn.h"
#include "provision/power/bmc_link.h"

namespace rota::provision {

class SerialSession {
 public:
  // A BMC gives its console to one session. WrongState if another has it, unless `seize`.
  static Result<std::unique_ptr<SerialSession>> open(const BmcAccess& access, bool seize,
                                                     const std::stop_token& stop);
  SerialSession(const SerialSession&) = delete;
  SerialSession& operator=(const SerialSession&) = delete;
  // Hands the console back to the BMC.
  ~SerialSession();

  int descriptor() const { return screen_.get(); }
  // What has come, which may be nothing. Fails once the session is over. Neither call blocks.
  Result<std::string> read();
  // Drops what a console that is far behind cannot take.
  void type(std::string_view keys);

 private:
  explicit SerialSession(BmcAccess access) : access_(std::move(access)) {}
  Result<void> start(const std::stop_token& stop);
  Result<void> await_greeting(const std::stop_token& stop);
  std::optional<ExitStatus> end();
  Failure ending();

  BmcAccess access_;
  pid_t process_ = 0;
  os::Descriptor screen_;
  os::Descriptor keyboard_;
  os::Descriptor complaints_;
  bool at_line_start_ = true;
};

// The same file under a number from 1024 up, if the process may have one. cpp-httplib can use only
// the numbers below, and the consoles of a few hundred machines would take them all.
os::Descriptor out_of_select_range(os::Descriptor descriptor);

}  // namespace rota::provision
