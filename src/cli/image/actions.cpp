#include "cli/image/actions.h"

#include "cli/output.h"
#include "model/boot_settings.h"

namespace rota::cli::images {

void Call::note(const std::string& action) {
  if (const auto noted = cluster.note_in_admin_log("image " + action); !noted) {
    report_notes({"this is not in the admins' log: " + noted.error().message}, {});
  }
}

tl::expected<Call, int> begin_call(const client::Command& command, const Words& arguments,
                                   std::size_t least_operands, std::size_t most_operands) {
  auto line = read_command_line(command, arguments);
  if (!line) return tl::unexpected{line.error()};
  if (line->operands.size() < least_operands || line->operands.size() > most_operands) {
    return tl::unexpected{report({compose("write {} {}", command.name, command.usage)}, kBadUsage)};
  }
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return tl::unexpected{report(cluster.error())};
  Result<provision::Site> site = provision::read_site(*cluster);
  if (!site) return tl::unexpected{report(site.error())};
  std::string state = boot_settings(site->settings).directory;
  return Call{std::move(line->operands), std::move(*cluster), std::move(*site), std::move(state)};
}

}  // namespace rota::cli::images
