// `rota node drain` and `rota node resume`.
#include "cli/machines/actions.h"
#include "cli/machines/edits.h"
#include "cli/machines/results.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "model/limits.h"
#include "model/text.h"

namespace rota::cli::node_actions {
namespace {

Result<void> check_reason(const wire::NodeRequest& request) {
  if (request.action == wire::NodeAction::Drain && trim(request.reason).empty()) {
    return fail("say why, as in `rota node drain {} --reason 'bad disk'`", request.names.front());
  }
  if (request.reason.size() > kMaxNameBytes) {
    return fail("the reason has {} bytes; shorten it to the limit of {}", request.reason.size(),
                kMaxNameBytes);
  }
  return {};
}

// The options of `command` write to `request`.
int mark_nodes(client::Command command, const std::vector<std::string>& arguments,
               wire::NodeRequest& request, std::string_view done) {
  bool json = false;
  command.usage = "[OPTIONS] HOSTS...";
  command.options.insert(command.options.begin(), json_option(json));
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  const Result<void> whole =
      named_hosts(command.name, line->operands).and_then([&](std::vector<std::string> names) {
        request.names = std::move(names);
        return check_reason(request);
      });
  if (!whole) return report(whole.error(), kBadUsage);
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  return report_node_results(done, cluster->change_nodes(request), json);
}

}  // namespace

int drain(const std::vector<std::string>& arguments) {
  wire::NodeRequest request{.action = wire::NodeAction::Drain};
  return mark_nodes(
      {.name = "rota node drain",
       .summary = "Starts no more jobs on the nodes until `rota node resume`. Running jobs go on.",
       .options = {{"reason", 'r', "TEXT", "why, for everyone to see",
                    client::set_text(request.reason)}}},
      arguments, request, "No more jobs will start on");
}

int resume(const std::vector<std::string>& arguments) {
  wire::NodeRequest request{.action = wire::NodeAction::Resume};
  return mark_nodes({.name = "rota node resume",
                     .summary = "Lifts a drain, and the mark of a failed hook. A failing health "
                                "check still holds a node back."},
                    arguments, request, "Resumed");
}

}  // namespace rota::cli::node_actions
