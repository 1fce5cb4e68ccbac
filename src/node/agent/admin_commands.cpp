#include "node/agent/admin_commands.h"

#include <unistd.h>

#include "model/text.h"
#include "node/agent/log.h"
#include "os/admin_environment.h"
#include "os/users.h"

namespace rota::node {
namespace {

constexpr std::size_t kMostAdminCommands = 256;
// A command that nobody has asked about for so long has lost its client.
constexpr Duration kCommandLease = std::chrono::minutes{5};

}  // namespace

void AdminCommands::obey(wire::CommandOrder order) {
  const std::string key = order.order.key;
  if (order.order.step == wire::FleetStep::Close) {
    commands_.erase(key);
    return;
  }
  const bool opens = order.order.step == wire::FleetStep::Open;
  if (opens && !commands_.contains(key)) {
    if (const Result<void> opened = open(order.order); !opened)
      return tell_({order.turn, {.error = opened.error()}});
  }
  const auto found = commands_.find(key);
  if (found == commands_.end()) {
    return tell_(
        {order.turn,
         {.error = Error{"its agent was restarted, or gave the command up; it may have run",
                         ErrorKind::NotFound}}});
  }
  found->second.lease = loop_.after(kCommandLease, [this, found] { commands_.erase(found); });
  opens ? tell_({order.turn}) : found->second.command->advance(std::move(order));
}

Result<void> AdminCommands::open(const wire::FleetOrder& order) {
  if (order.words.empty()) return fail("the command is empty");
  if (commands_.size() >= kMostAdminCommands) {
    return fail(ErrorKind::System, "{} commands are under way here, which is the limit; wait",
                commands_.size());
  }
  if (variables_.empty()) {
    const os::Account account = os::find_account(UserId{::geteuid()}).value_or(os::Account{});
    variables_ = os::admin_environment(host_name_, account.name, account.home);
  }
  log_info(compose("exec {}", in_quotes(join(order.words, " "))));
  commands_[order.key].command = std::make_unique<AdminCommand>(loop_, order, variables_, tell_);
  return {};
}

void AdminCommands::on_controller_lost() {
  for (auto& [key, entry] : commands_) entry.command->drop_order();
}

}  // namespace rota::node
