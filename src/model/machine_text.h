// The text forms of a machine's members, and finding machines by what people call them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/machine.h"
#include "model/result.h"

namespace rota {

// Gives 52:54:00:ab:cd:ef for that, 52-54-00-AB-CD-EF, 5254.00ab.cdef, 525400abcdef and
// 52:54:0:ab:cd:ef. Refuses what no port can have.
Result<std::string> parse_mac(std::string_view text);

// A host's address, in host byte order. Leading zeros are decimal.
Result<std::uint32_t> parse_ipv4(std::string_view text);
std::string format_ipv4(std::uint32_t address);

// ipmi://[USER@]HOST[:PORT] or redfish://[USER@]HOST[:PORT][/PATH]. A bare host is IPMI's, and an
// empty text is no BMC. An error never repeats what may be a password.
Result<Bmc> parse_bmc(std::string_view text);
std::string format_bmc(const Bmc& bmc);
// The port, also where it is the protocol's own.
std::uint16_t bmc_port(const Bmc& bmc);

// Each member is fit to be written into a generated file or a command line, unquoted.
Result<void> check_machine(const Machine& machine);

// Refuses more than a cluster can have.
Result<void> check_machine_count(std::size_t count);

// By name, IPv4 address or MAC address. Null if there is none.
const Machine* find_machine(const std::vector<Machine>& machines, std::string_view word);
// Each word is a host list of those. In the order given, without repeats.
Result<std::vector<Machine>> select_machines(const std::vector<Machine>& machines,
                                             const std::vector<std::string>& words);
Failure no_such_machine(std::string_view word);

}  // namespace rota
