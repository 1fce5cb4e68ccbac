// From what an admin typed to edits.
#include "cli/machines/edits.h"
#include "model/host_list.h"
#include "model/machine_text.h"
#include "model/text.h"
#include "wire/machine_edits.h"

namespace rota::cli {
namespace {

constexpr std::string_view kNamePlace = "{name}";

Result<std::string> counted_up(std::string_view first, std::size_t steps) {
  if (trim(first).empty()) return "";
  return parse_ipv4(first)
      .and_then([steps](std::uint32_t address) {
        return parse_ipv4(format_ipv4(address + static_cast<std::uint32_t>(steps)));
      })
      .map(format_ipv4);
}

Result<Bmc> bmc_for(std::string text, const std::string& name, std::size_t steps) {
  const std::size_t place = text.find(kNamePlace);
  if (place != std::string::npos) return parse_bmc(text.replace(place, kNamePlace.size(), name));
  Result<Bmc> bmc = parse_bmc(text);
  if (!bmc || !parse_ipv4(bmc->host)) return bmc;
  return counted_up(bmc->host, steps).map([&bmc](std::string host) {
    bmc->host = std::move(host);
    return std::move(*bmc);
  });
}

Result<void> read_roles(std::string_view text, wire::MachineEdit& edit) {
  edit.compute = edit.login = false;
  for (const std::string_view piece : split(text, ',')) {
    const std::string role = lower_case(trim(piece));
    if (role != "compute" && role != "login" && role != "both")
      return fail("{} is not a machine's role; use compute, login or both", in_quotes(piece));
    if (role != "login") edit.compute = true;
    if (role != "compute") edit.login = true;
  }
  return {};
}

Result<wire::MachineEdit> make_edit(const std::string& name, std::size_t index,
                                    std::string_view mac, const MachineWishes& wishes) {
  wire::MachineEdit edit{.name = name,
                         .node_class = wishes.node_class,
                         .image = wishes.image,
                         .disk = wishes.disk,
                         .storage = wishes.storage,
                         .payload = wishes.payload};
  Result<void> read = wishes.roles ? read_roles(*wishes.roles, edit) : Result<void>{};
  const auto keep_in = [](auto& member) {
    return [&member](auto value) { member = std::move(value); };
  };
  if (read && wishes.mac) read = (mac.empty() ? "" : parse_mac(mac)).map(keep_in(edit.mac));
  if (read && wishes.ip) read = counted_up(*wishes.ip, index).map(keep_in(edit.address));
  if (read && wishes.bmc) read = bmc_for(*wishes.bmc, name, index).map(keep_in(edit.bmc));
  return read.and_then([&edit] { return check_machine(wire::edited({}, edit)); }).map([&edit] {
    return std::move(edit);
  });
}

}  // namespace

std::vector<client::Option> with_machine_options(std::vector<client::Option> own,
                                                 MachineWishes& wishes) {
  using client::set_text;
  own.insert(
      own.end(),
      {{"mac", 0, "MAC,...", "of the port that boots; one for each host", set_text(wishes.mac)},
       {"ip", 0, "ADDRESS", "of that port; counts up for several hosts", set_text(wishes.ip)},
       {"bmc", 0, "URL", "ipmi://HOST[:PORT] or redfish://HOST[:PORT][/PATH]",
        set_text(wishes.bmc)},
       {"class", 0, "NAME", "chooses a layer of files", set_text(wishes.node_class)},
       {"image", 0, "NAME[@VERSION]", "instead of the site's image", set_text(wishes.image)},
       {"disk", 0, "DEVICE", "install to this disk, which erases it", set_text(wishes.disk)},
       {"storage", 0, "DEVICE", "private storage, which outlasts an installation",
        set_text(wishes.storage)}});
  return own;
}

Result<std::vector<wire::MachineEdit>> make_edits(const std::vector<std::string>& names,
                                                  const MachineWishes& wishes) {
  if (const Result<void> few = check_machine_count(names.size()); !few) return pass_on(few);
  std::vector<std::string_view> macs(names.size());
  if (wishes.mac && !wishes.mac->empty()) macs = split(*wishes.mac, ',');
  if (macs.size() != names.size()) {
    return fail("--mac has {} for {}; give one for each, or none and use `rota node adopt`",
                macs.size() == 1 ? "1 address" : compose("{} addresses", macs.size()),
                counted(std::ssize(names), "host"));
  }
  std::vector<wire::MachineEdit> edits;
  for (std::size_t i = 0; i < names.size(); ++i) {
    Result<wire::MachineEdit> edit = make_edit(names[i], i, macs[i], wishes);
    if (!edit) return pass_on(edit);
    edits.push_back(std::move(*edit));
  }
  return edits;
}

Result<std::vector<std::string>> named_hosts(std::string_view command,
                                             const std::vector<std::string>& lists) {
  Result<std::vector<std::string>> names;
  if (!lists.empty()) names = parse_host_list(join(lists, ","));
  if (names && names->empty()) return fail("name the hosts, as in `{} n[1-4]`", command);
  return names;
}

}  // namespace rota::cli
