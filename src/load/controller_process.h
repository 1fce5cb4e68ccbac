// ControllerProcess: the real `rotad controller`, as a child, on a port of the loopback.
#pragma once

#include <sys/types.h>

#include <string>

#include "model/time.h"
#include "wire/net/authority.h"

namespace rota::load {

class ControllerProcess {
 public:
  explicit ControllerProcess(std::string directory) : directory_(std::move(directory)) {}
  ControllerProcess(const ControllerProcess&) = delete;
  ControllerProcess& operator=(const ControllerProcess&) = delete;
  ~ControllerProcess() { kill(); }

  // Writes its credentials and configuration, starts it, and waits until it listens.
  Result<void> install(const wire::Authority& authority, const std::string& configuration);
  // On the same address as before. It does not wait.
  Result<void> start();
  // With SIGKILL.
  void kill();
  // Fails, with the end of its log, if it has ended by itself.
  Result<void> check_alive();

  const std::string& address() const { return address_; }
  // Resident memory that no file backs.
  double memory_bytes() const;
  double cpu_seconds() const;

 private:
  std::string directory_;
  std::string address_ = "127.0.0.1:0";
  pid_t pid_ = 0;
};

}  // namespace rota::load
