// What the commands that change machines share: their options, and the way to the controller.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/connection.h"
#include "client/option_parser.h"

namespace rota::cli {

// As typed. An empty text clears a member.
struct MachineWishes {
  std::optional<std::string> mac;
  std::optional<std::string> ip;
  std::optional<std::string> bmc;
  std::optional<std::string> node_class;
  std::optional<std::string> image;
  std::optional<std::string> disk;
  std::optional<std::string> storage;
  std::optional<std::string> payload;
  std::optional<std::string> roles;
  bool operator==(const MachineWishes&) const = default;
};

// `own`, followed by --mac, --ip, --bmc, --class, --image, --disk and --storage.
std::vector<client::Option> with_machine_options(std::vector<client::Option> own,
                                                 MachineWishes& wishes);

// One edit for each name. With several, addresses count up, and `mac` is a list.
Result<std::vector<wire::MachineEdit>> make_edits(const std::vector<std::string>& names,
                                                  const MachineWishes& wishes);

struct MachineChange {
  std::optional<Machine> before;
  Machine after;
};

// What `request` would do, in its order. It fails where the controller would refuse it.
Result<std::vector<MachineChange>> preview(client::Connection& cluster, wire::EditMachines request);
// Asks if a disk is newly given up for installation: another disk, or that of other hardware.
Result<void> confirm_erasure(client::Connection& cluster, const std::vector<MachineChange>& changes,
                             bool yes);
// Previews, asks, applies and reports. The result is the exit status.
int edit_and_report(client::Connection& cluster, const wire::EditMachines& request, bool yes,
                    bool json);

// Of a command's operands. `command` is for the example in an error.
Result<std::vector<std::string>> named_hosts(std::string_view command,
                                             const std::vector<std::string>& lists);

}  // namespace rota::cli
