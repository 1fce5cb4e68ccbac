#include "model/machine_text.h"

#include <arpa/inet.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/host_list.h"
#include "model/text.h"

namespace rota {
namespace {

constexpr std::size_t kLongestMachineWord = 200;

bool is_plain_word(std::string_view text, std::string_view also) {
  return text.size() <= kLongestMachineWord && !text.starts_with('-') &&
         std::ranges::all_of(text, [also](char letter) {
           return is_letter(letter) || is_digit(letter) ||
                  also.find(letter) != std::string_view::npos;
         });
}

// The twelve digits, or something else if `text` has no form of a MAC address.
std::string mac_digits(std::string_view text) {
  const std::size_t mark = text.find_first_of(":-. ");
  if (mark == std::string_view::npos) return std::string{text};
  const std::vector<std::string_view> groups = split(text, text[mark]);
  std::string digits;
  for (const std::string_view group : groups) {
    if (groups.size() == 6 && group.size() == 1) digits += '0';
    digits += group;
    if (group.empty() || digits.size() % (12 / std::min<std::size_t>(groups.size(), 6)) != 0)
      return "";
  }
  return digits;
}

Result<void> read_bmc_host(std::string_view text, Bmc& bmc) {
  const bool bracketed = text.starts_with('[') && text.find(']') != std::string_view::npos;
  const std::size_t colon = text.find(':', bracketed ? text.find(']') : 0);
  if (colon != std::string_view::npos) {
    const std::uint64_t port = parse_unsigned(text.substr(colon + 1)).value_or(0);
    if (port == 0 || port > UINT16_MAX)
      return fail("a BMC's port is a number from 1 to 65535, and an IPv6 address goes in brackets");
    bmc.port = static_cast<std::uint16_t>(port);
    text = text.substr(0, colon);
  }
  bmc.host = lower_case(bracketed ? text.substr(1, text.size() - 2) : text);
  if (in6_addr address{}; bracketed && ::inet_pton(AF_INET6, bmc.host.c_str(), &address) == 1) {
    bmc.host.assign(INET6_ADDRSTRLEN, '\0');
    ::inet_ntop(AF_INET6, &address, bmc.host.data(), INET6_ADDRSTRLEN);
    bmc.host.resize(bmc.host.find('\0'));
    return {};
  }
  if (bracketed || text.empty() || !is_plain_word(text, ".-_"))
    return fail("{} is no host of a BMC; give its name or its address", in_quotes(text));
  if (text.find_first_not_of("0123456789.") != std::string_view::npos) return {};
  return parse_ipv4(text).map([&bmc](std::uint32_t address) { bmc.host = format_ipv4(address); });
}

Result<void> check_label(std::string_view what, const std::string& text, std::string_view also) {
  if (is_plain_word(text, also) && !text.starts_with('.')) return {};
  return fail("{} cannot name {}; use letters, digits, dots and dashes", in_quotes(text), what);
}

Result<void> check_device(const std::string& path) {
  if (path.empty() || (path.starts_with("/dev/") && !path.ends_with('/') &&
                       path.find("..") == std::string::npos && is_plain_word(path, "/.-_:+"))) {
    return {};
  }
  return fail("{} is not a device; give its path, such as /dev/sda or /dev/disk/by-id/NAME",
              in_quotes(path));
}

// What is stored must be in its one form, or a duplicate could pass for another address.
Result<void> check_addresses(const Machine& machine) {
  const Result<std::string> mac = machine.mac.empty() ? machine.mac : parse_mac(machine.mac);
  if (!mac) return pass_on(mac);
  const Result<std::string> address =
      machine.address.empty() ? machine.address : parse_ipv4(machine.address).map(format_ipv4);
  if (!address) return pass_on(address);
  const Result<Bmc> bmc = parse_bmc(format_bmc(machine.bmc));
  if (!bmc) return pass_on(bmc);
  if (*mac == machine.mac && *address == machine.address && *bmc == machine.bmc) return {};
  return fail("an address is not in its usual form; set it with `rota node set`");
}

// A host list has no colons, so MAC addresses become names first.
Result<std::vector<std::string>> expand_machine_word(const std::vector<Machine>& machines,
                                                     std::string_view word) {
  std::vector<std::string> pieces;
  for (const std::string_view piece : split(word, ',')) {
    if (piece.find(':') == std::string_view::npos) {
      pieces.emplace_back(piece);
      continue;
    }
    const Result<std::string> mac = parse_mac(piece);
    if (!mac) return pass_on(mac);
    const Machine* machine = find_machine(machines, *mac);
    if (machine == nullptr) return no_such_machine(piece);
    pieces.push_back(machine->name);
  }
  return parse_host_list(join(pieces, ","));
}

}  // namespace

Result<std::string> parse_mac(std::string_view text) {
  const std::string digits = lower_case(mac_digits(trim(text)));
  if (digits.size() != 12 || digits.find_first_not_of("0123456789abcdef") != std::string::npos) {
    return fail("{} is not a MAC address; write six pairs of digits, as in 52:54:00:ab:cd:ef",
                in_quotes(text));
  }
  if (std::string_view{"13579bdf"}.find(digits[1]) != std::string_view::npos ||
      digits == "000000000000") {
    return fail("{} is no single port's MAC address; copy it again from the machine",
                in_quotes(text));
  }
  std::string mac = digits.substr(0, 2);
  for (std::size_t i = 2; i < digits.size(); i += 2) mac += ':' + digits.substr(i, 2);
  return mac;
}

Result<std::uint32_t> parse_ipv4(std::string_view text) {
  const std::vector<std::string_view> parts = split(trim(text), '.');
  std::uint32_t address = 0;
  for (const std::string_view part : parts) {
    const std::uint64_t value = parse_unsigned(part).value_or(UINT64_MAX);
    if (parts.size() != 4 || value > 255) {
      return fail("{} is not an IPv4 address; write four numbers up to 255, as in 10.0.0.11",
                  in_quotes(text));
    }
    address = address << 8U | static_cast<std::uint32_t>(value);
  }
  if (const std::uint32_t first = address >> 24U; first == 0 || first >= 224)
    return fail("{} is no single host's address; choose one in the cluster's subnet", trim(text));
  return address;
}

std::string format_ipv4(std::uint32_t address) {
  return compose("{}.{}.{}.{}", address >> 24U, address >> 16U & 255U, address >> 8U & 255U,
                 address & 255U);
}

Result<Bmc> parse_bmc(std::string_view text) {
  text = trim(text);
  if (text.empty()) return Bmc{};
  Bmc bmc{.protocol = BmcProtocol::Ipmi};
  if (const std::size_t end = text.find("://"); end != std::string_view::npos) {
    const std::string scheme = lower_case(text.substr(0, end));
    if (scheme != "ipmi" && scheme != "redfish")
      return fail("a BMC is written ipmi://HOST[:PORT] or redfish://HOST[:PORT][/PATH]");
    if (scheme == "redfish") bmc.protocol = BmcProtocol::Redfish;
    text.remove_prefix(end + 3);
  }
  if (const std::size_t at = text.rfind('@'); at != std::string_view::npos) {
    bmc.user = text.substr(0, at);
    if (!is_plain_word(bmc.user, ".-_")) {
      return fail(
          "only a user's name may stand before the @ of a BMC; its password belongs in the "
          "password file that [power] names");
    }
    text.remove_prefix(at + 1);
  }
  const std::size_t slash = std::min(text.find('/'), text.size());
  bmc.path = text.substr(slash);
  while (bmc.path.ends_with('/')) bmc.path.pop_back();
  if (!bmc.path.empty() && bmc.protocol == BmcProtocol::Ipmi)
    return fail("only a Redfish BMC has a path; write ipmi://HOST or redfish://HOST/PATH");
  if (!is_plain_word(bmc.path, "/.-_:~")) {
    return fail("a BMC's path is that of its system, such as /redfish/v1/Systems/1");
  }
  return read_bmc_host(text.substr(0, slash), bmc).map([&bmc] { return std::move(bmc); });
}

std::string format_bmc(const Bmc& bmc) {
  if (bmc.protocol == BmcProtocol::None) return "";
  const bool bracketed = bmc.host.find(':') != std::string::npos;
  return compose("{}://{}{}{}{}", bmc.protocol == BmcProtocol::Ipmi ? "ipmi" : "redfish",
                 bmc.user.empty() ? "" : bmc.user + '@',
                 bracketed ? compose("[{}]", bmc.host) : bmc.host,
                 bmc.port == 0 ? "" : compose(":{}", bmc.port), bmc.path);
}

std::uint16_t bmc_port(const Bmc& bmc) {
  if (bmc.port != 0) return bmc.port;
  return bmc.protocol == BmcProtocol::Redfish ? 443 : 623;
}

Result<void> check_machine(const Machine& machine) {
  if (!machine.compute && !machine.login) return fail("it must run jobs, or be a login host");
  return check_addresses(machine)
      .and_then([&] { return check_label("a class", machine.node_class, ".-_"); })
      .and_then([&] { return check_label("an image", machine.image, ".-_@"); })
      .and_then([&] { return check_label("a payload", machine.payload, ".-_@"); })
      .and_then([&] { return check_device(machine.disk); })
      .and_then([&] { return check_device(machine.storage); });
}

Result<void> check_machine_count(std::size_t count) {
  constexpr std::size_t kMostMachines = 20'000;  // Their list is one message.
  if (count <= kMostMachines) return {};
  return fail("a cluster can have at most {} machines", kMostMachines);
}

const Machine* find_machine(const std::vector<Machine>& machines, std::string_view word) {
  auto found = std::ranges::find(machines, word, &Machine::name);
  if (found == machines.end()) {
    if (const Result<std::uint32_t> address = parse_ipv4(word)) {
      found = std::ranges::find(machines, format_ipv4(*address), &Machine::address);
    } else if (const Result<std::string> mac = parse_mac(word)) {
      found = std::ranges::find(machines, *mac, &Machine::mac);
    }
  }
  return found == machines.end() ? nullptr : &*found;
}

Result<std::vector<Machine>> select_machines(const std::vector<Machine>& machines,
                                             const std::vector<std::string>& words) {
  std::vector<Machine> selected;
  std::set<const Machine*> seen;
  std::map<std::string_view, const Machine*> by_name;
  for (const Machine& machine : machines) by_name[machine.name] = &machine;
  for (const std::string& word : words) {
    const Result<std::vector<std::string>> names = expand_machine_word(machines, word);
    if (!names) return pass_on(names);
    for (const std::string& name : *names) {
      const auto named = by_name.find(name);
      const Machine* machine =
          named != by_name.end() ? named->second : find_machine(machines, name);
      if (machine == nullptr) return no_such_machine(name);
      if (seen.insert(machine).second) selected.push_back(*machine);
    }
  }
  return selected;
}

Failure no_such_machine(std::string_view word) {
  return fail(ErrorKind::NotFound,
              "there is no machine {}; `rota node list` lists them, and `rota node add NAME --mac "
              "MAC --ip ADDRESS` makes one",
              in_quotes(word));
}

}  // namespace rota
