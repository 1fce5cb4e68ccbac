// `rota node add`: invites hosts, or records machines that join by themselves when they boot.
#include "cli/confirm.h"
#include "cli/machines/actions.h"
#include "cli/machines/edits.h"
#include "cli/machines/results.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "model/time_text.h"
#include "wire/machine_edits.h"

namespace rota::cli::node_actions {
namespace {

Result<Duration> parse_lifetime(std::string_view text) {
  Result<Duration> lifetime = parse_duration(text, BareNumber::Refused);
  if (lifetime && *lifetime < std::chrono::seconds{1}) return fail("it must be at least 1s");
  return lifetime;
}

// A name that was mistyped must not take over another machine's record.
Result<void> refuse_replacement(const std::vector<MachineChange>& changes) {
  for (const auto& [before, after] : changes) {
    if (!before) continue;
    const auto differs = [](const auto& old, const auto& value) {
      return old != std::remove_cvref_t<decltype(old)>{} && old != value;
    };
    if (differs(before->mac, after.mac) || differs(before->address, after.address) ||
        differs(before->bmc, after.bmc)) {
      return fail(
          "there is a machine {0} with other addresses; to change it, use `rota node set "
          "{0} {1}`",
          after.name, wire::describe_change(*before, after));
    }
  }
  return {};
}

Result<std::vector<wire::NodeResult>> add_machines(client::Connection& cluster,
                                                   const wire::NodeRequest& request,
                                                   const wire::EditMachines& edits, bool invite,
                                                   bool yes) {
  const Result<std::vector<MachineChange>> changes = preview(cluster, edits);
  if (!changes) return pass_on(changes);
  // A token that is never shown does no harm, so the record comes last.
  return refuse_replacement(*changes)
      .and_then([&] { return confirm_erasure(cluster, *changes, yes); })
      .and_then([&] { return invite ? cluster.change_nodes(request) : successes(request.names); })
      .and_then([&](std::vector<wire::NodeResult> results) {
        return cluster.call<wire::Done>(edits).map(
            [&results](wire::Done /*done*/) { return std::move(results); });
      });
}

}  // namespace

int add(const std::vector<std::string>& arguments) {
  using client::set_flag;
  wire::NodeRequest request{.action = wire::NodeAction::Add, .compute = false};
  MachineWishes wishes;
  bool json = false;
  bool yes = false;
  const client::Command command{
      .name = "rota node add",
      .usage = "[OPTIONS] HOSTS...",
      .summary =
          "Prints a `rota join` line for each host, to be run there as root. A line works once.\n"
          "A machine with --mac needs none: it joins when it boots from the network.\n"
          "A host runs jobs, unless --login or --admin makes it one that people work from.",
      .options = with_machine_options(
          {json_option(json),
           {"login", 0, "", "users may submit and watch jobs from it", set_flag(request.login)},
           {"admin", 0, "", "the same, and admins may act as such from it",
            set_flag(request.admin)},
           {"compute", 0, "", "with either of those, it runs jobs too", set_flag(request.compute)},
           {"expires", 0, "TIME", "how long the line is good: 30m, 2d; a day by default",
            client::set_parsed(request.token_lifetime, parse_lifetime)},
           yes_option(yes)},
          wishes)};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  Result<std::vector<std::string>> names = named_hosts(command.name, line->operands);
  if (!names) return report(names.error(), kBadUsage);
  request.names = std::move(*names);

  const bool is_machine = wishes != MachineWishes{};
  const bool invite = wishes.mac.value_or("").empty();
  if (request.admin && !invite) {
    return report({"a MAC address can be forged, so it earns no admin role; leave out --mac, and "
                   "run the line that is printed"},
                  kBadUsage);
  }
  request.login = request.login || request.admin;
  if (request.login) wishes.roles = request.compute ? "compute,login" : "login";
  request.compute = request.compute || !request.login;
  Result<std::vector<wire::MachineEdit>> edits;
  if (is_machine) edits = make_edits(request.names, wishes);
  if (!edits) return report(edits.error(), kBadUsage);

  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  if (!is_machine) return report_node_results("Added", cluster->change_nodes(request), json);
  return report_node_results(
      "Added", add_machines(*cluster, request, {std::move(*edits), true}, invite, yes), json);
}

}  // namespace rota::cli::node_actions
