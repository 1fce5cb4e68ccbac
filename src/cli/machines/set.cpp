// `rota node set` and `rota node adopt`.
#include <algorithm>

#include "cli/confirm.h"
#include "cli/machines/actions.h"
#include "cli/machines/edits.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "model/machine_text.h"
#include "model/text.h"

namespace rota::cli::node_actions {
namespace {

struct EditChoices {
  MachineWishes wishes;
  bool json = false;
  bool yes = false;
  bool dry_run = false;
};

std::vector<client::Option> edit_options(EditChoices& choices) {
  std::vector<client::Option> options = with_machine_options(
      {json_option(choices.json),
       yes_option(choices.yes),
       {"dry-run", 'n', "", "only say what would change", client::set_flag(choices.dry_run)}},
      choices.wishes);
  options.insert(options.end(), {{"payload", 0, "NAME", "what the next boot runs instead, once",
                                  client::set_text(choices.wishes.payload)},
                                 {"roles", 0, "LIST", "compute, login or both, from its next join",
                                  client::set_text(choices.wishes.roles)}});
  return options;
}

// Whoever adopts a mistyped address would wait for a boot that never comes.
Result<void> check_sighted(const wire::MachineList& list, const std::string& mac) {
  if (std::ranges::count(list.sightings, mac, &Sighting::mac) > 0 ||
      find_machine(list.machines, mac) != nullptr) {
    return {};
  }
  return fail(ErrorKind::NotFound,
              "{0} has not asked to boot; `rota node list` shows those that have, and `rota node "
              "add NAME --mac {0}` takes it on trust",
              mac);
}

}  // namespace

int set(const std::vector<std::string>& arguments) {
  EditChoices choices;
  const client::Command command{
      .name = "rota node set",
      .usage = "[OPTIONS] HOSTS...",
      .summary =
          "Changes the records of machines, all or none. An empty value clears one.\n"
          "A machine takes the change up when it next boots.",
      .options = edit_options(choices)};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  Result<std::vector<wire::MachineEdit>> edits =
      named_hosts(command.name, line->operands).and_then([&](const auto& names) {
        return make_edits(names, choices.wishes);
      });
  if (!edits) return report(edits.error(), kBadUsage);
  if (choices.wishes == MachineWishes{}) {
    return report(
        {compose("say what to change, as in `rota node set {} --class gpu`", edits->front().name)},
        kBadUsage);
  }
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  return edit_and_report(*cluster, {std::move(*edits), false, choices.dry_run}, choices.yes,
                         choices.json);
}

int adopt(const std::vector<std::string>& arguments) {
  EditChoices choices;
  client::Command command{
      .name = "rota node adopt",
      .usage = "[OPTIONS] MAC NAME",
      .summary =
          "Gives a name to a machine that asked to boot with an unknown MAC address.\n"
          "If there is a machine of that name, this one takes its place and its record.",
      .options = edit_options(choices)};
  std::erase_if(command.options, [](const client::Option& option) { return option.name == "mac"; });
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  if (line->operands.size() != 2 || line->operands[0].empty()) {
    return report({"give an address and a name, as in `rota node adopt 52:54:00:ab:cd:ef n7`"},
                  kBadUsage);
  }
  choices.wishes.mac = line->operands[0];
  const std::string& name = line->operands[1];
  const Result<std::vector<wire::MachineEdit>> edits = make_edits({name}, choices.wishes);
  if (!edits) return report(edits.error(), kBadUsage);

  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  const Result<wire::MachineList> known = cluster->call<wire::MachineList>(wire::MachinesRequest{});
  if (!known) return report(known.error());
  if (const Result<void> seen = check_sighted(*known, *edits->front().mac); !seen)
    return report(seen.error());
  const Machine* former = find_machine(known->machines, name);
  if (edits->front().address.value_or(former != nullptr ? former->address : "").empty())
    return report({compose("{} needs an address to boot; add --ip ADDRESS", printable(name))});
  const int status =
      edit_and_report(*cluster, {*edits, true, choices.dry_run}, choices.yes, choices.json);
  if (status == 0 && !choices.dry_run && !choices.json)
    remark(
        compose("It joins after `rota power reset {0}`, or `rota node arm {0}` and a boot.", name));
  return status;
}

}  // namespace rota::cli::node_actions
