
#include "cli/confirm.h"
#include "cli/image/actions.h"
#include "cli/image/image_views.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "cli/table.h"
#include "cli/verbs.h"
#include "model/host_list.h"
#include "provision/image/payloads.h"

namespace rota::cli::images {
namespace {

using provision::Payload;
using provision::PayloadKind;

int add_payload(const Words& arguments) {
  provision::NewPayload wanted;
  bool json = false;
  const auto set_program = [&wanted](PayloadKind kind) {
    return [&wanted, kind](std::string_view path) -> Result<void> {
      if (!wanted.program.empty()) return fail("give only one of --kernel, --efi and --ipxe");
      wanted.kind = kind;
      wanted.program = path;
      return {};
    };
  };
  const auto add_initrd = [&](std::string_view path) -> Result<void> {
    wanted.initrds.emplace_back(path);
    return {};
  };
  const client::Command command{
      .name = "rota image payload add",
      .usage = "[OPTIONS] NAME --kernel|--efi|--ipxe FILE",
      .summary =
          "Stores something that a machine can boot once, such as an update of its firmware.",
      .options = {{"kernel", 0, "FILE", "a kernel", set_program(PayloadKind::Kernel)},
                  {"efi", 0, "FILE", "an EFI program", set_program(PayloadKind::Efi)},
                  {"ipxe", 0, "FILE", "an iPXE script or program", set_program(PayloadKind::Ipxe)},
                  {"initrd", 0, "FILE", "for the kernel; may be repeated", add_initrd},
                  {"arguments", 0, "TEXT", "its command line", client::set_text(wanted.arguments)},
                  json_option(json)}};
  auto call = begin_call(command, arguments, 1, 1);
  if (!call) return call.error();
  if (wanted.program.empty()) return report({"give --kernel, --efi or --ipxe FILE"}, kBadUsage);
  if (!wanted.initrds.empty() && wanted.kind != PayloadKind::Kernel) {
    return report({"--initrd goes only with --kernel"}, kBadUsage);
  }
  wanted.name = call->operands[0];
  const Result<Payload> added = provision::add_payload(call->state, wanted);
  if (!added) return report(added.error());
  call->note("payload add " + added->name);
  print_line(json ? payload_json(*added, call->site)
                  : compose("The payload {} is stored.", added->name));
  return 0;
}

int list_payloads(const Words& arguments) {
  bool json = false;
  const client::Command command{
      .name = "rota image payload list",
      .usage = "[OPTIONS]",
      .summary = "Lists the payloads, with the machines that will boot each next.",
      .options = {json_option(json)}};
  auto call = begin_call(command, arguments, 0, 0);
  if (!call) return call.error();
  const Result<std::vector<Payload>> payloads = provision::list_payloads(call->state);
  if (!payloads) return report(payloads.error());
  Words objects;
  Table table{{{"PAYLOAD"}, {"KIND"}, {"SIZE", Table::kRight}, {"NEXT_BOOT"}, {"ARGUMENTS"}}};
  for (const Payload& stored : *payloads) {
    objects.push_back(payload_json(stored, call->site));
    std::uint64_t size = stored.program.size;
    for (const provision::StoredFile& initrd : stored.initrds) size += initrd.size;
    const Words takers = machines_awaiting(stored, call->site);
    table.add_row({stored.name, provision::payload_kind_name(stored.kind), stored_size_text(size),
                   takers.empty() ? "-" : format_host_list(takers), stored.arguments});
  }
  json ? print_json_list(objects) : table.print();
  return 0;
}

int remove_payload(const Words& arguments) {
  bool yes = false;
  bool json = false;
  const client::Command command{
      .name = "rota image payload remove",
      .usage = "[OPTIONS] NAME",
      .summary = "Deletes a payload, after asking. It refuses one that a machine is set to boot.",
      .options = {yes_option(yes), json_option(json)}};
  auto call = begin_call(command, arguments, 1, 1);
  if (!call) return call.error();
  const Result<Payload> stored = provision::find_payload(call->state, call->operands[0]);
  if (!stored) return report(stored.error());
  if (const Words takers = machines_awaiting(*stored, call->site); !takers.empty()) {
    return report({compose("{} is what {} would boot next; clear that first", stored->name,
                           format_host_list(takers))});
  }
  const Result<void> removed =
      confirm(compose("This will delete the payload {} for good.", stored->name), {}, yes)
          .and_then([&] { return provision::remove_payload(call->state, stored->name); });
  if (!removed) return report(removed.error());
  call->note("payload remove " + stored->name);
  print_line(json ? payload_json(*stored, call->site) : compose("Removed {}.", stored->name));
  return 0;
}

}  // namespace

int payload(const Words& arguments) {
  const VerbCommand command{
      .name = "rota image payload",
      .usage = "[OPTIONS] ...",
      .summary = "Keeps what a machine can boot once instead of its image.",
      .verbs = {
          {"add", "store a kernel, an EFI program or an iPXE program", add_payload},
          {"list", "list the payloads", list_payloads},
          {"remove", "delete a payload", remove_payload},
      }};
  return run_verb(command, arguments);
}

}  // namespace rota::cli::images
