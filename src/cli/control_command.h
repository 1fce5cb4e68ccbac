// What cancel, hold, release, requeue and signal have in common: all but their words.
#pragma once

#include <string>
#include <vector>

#include "client/option_parser.h"
#include "model/control.h"

namespace rota::cli {

class ControlCommand {
 public:
  // `done` is the verb for the report, such as "Cancelled". The options that select jobs follow
  // `command`'s own.
  ControlCommand(Action action, std::string_view done, client::Command command);
  ControlCommand(const ControlCommand&) = delete;
  ControlCommand& operator=(const ControlCommand&) = delete;
  ~ControlCommand() = default;

  // Both give the exit status.
  int run(const std::vector<std::string>& arguments);
  int send(const std::vector<std::string>& jobs);

  const client::Command& command() const { return command_; }
  Control& control() { return control_; }

 private:
  int report_results(const std::vector<ControlResult>& results) const;

  Control control_;
  std::string_view done_;
  client::Command command_;
  bool all_ = false;
  bool json_ = false;
};

}  // namespace rota::cli
