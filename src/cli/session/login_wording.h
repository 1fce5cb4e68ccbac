// LoginWording: as after a login by ssh, the command's status speaks for itself.
#pragma once

#include "cli/run_wording.h"

namespace rota::cli {

class LoginWording final : public RunWording {
 public:
  explicit LoginWording(std::string_view command) : command_(command) {}

  std::string_view command() const override { return command_; }
  std::vector<std::string> failed(const TaskFailure& failure) const override {
    if (!failure.start_failure) return {};
    return {error(compose("{}: {}", failure.node, failure.start_failure->message))};
  }

 private:
  std::string_view command_;
};

}  // namespace rota::cli
