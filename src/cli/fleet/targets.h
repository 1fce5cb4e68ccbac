// Targets: the hosts that `rota exec` and `rota sync` are to reach, and how.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/fleet/fleet.h"
#include "client/option_parser.h"

namespace rota::cli {

class Targets {
 public:
  explicit Targets(Duration timeout) : timeout_(timeout) {}

  // Adds -w, -x, --all, --timeout, --ssh and --no-ssh.
  std::vector<client::Option> with_options(std::vector<client::Option> options);
  // Refuses a name that is not the cluster's, so that a slip runs nothing anywhere.
  Result<std::vector<std::string>> find();
  // After find(). Meanwhile SIGINT, SIGTERM and SIGHUP kill the command; a second one kills this.
  Result<std::vector<client::HostOutcome>> run(client::FleetCommand command);

 private:
  Result<std::vector<std::string>> choose(const std::vector<client::FleetHost>& hosts) const;

  std::vector<std::string> named_;
  std::vector<std::string> excluded_;
  bool all_ = false;
  bool only_ssh_ = false;
  bool no_ssh_ = false;
  Duration timeout_;
  std::optional<client::Connection> cluster_;
};

}  // namespace rota::cli
