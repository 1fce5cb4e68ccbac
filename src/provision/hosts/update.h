// What the head sends to `rota node apply` on each host, and what that does with it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "provision/hosts/files.h"

namespace rota::provision {

inline constexpr const char* kKnownHostsName = "ssh/ssh_known_hosts";  // In /etc.

struct HostUpdate {
  std::string hosts;        // Rota's block of /etc/hosts.
  std::string known_hosts;  // And of ssh's file of hosts' keys.
  std::optional<Accounts> accounts;
  std::string authority;  // The certificate by which a host knows which of its clusters this is.
  bool operator==(const HostUpdate&) const = default;
  ROTA_FIELDS(hosts, known_hosts, accounts, authority)
};

struct UpdateReceipt {
  std::vector<std::string> changed;    // The names of files.
  std::vector<std::string> clashes;    // Of accounts.
  std::vector<std::string> host_keys;  // What the host's ssh_host_*_key.pub hold.
  ROTA_FIELDS(changed, clashes, host_keys)
};

// Replaces each file that differs in one step, with its owner and mode, under the lock that useradd
// takes. It can be run again after a failure. `instance` chooses the blocks, as for with_block().
Result<UpdateReceipt> apply_update(const HostUpdate& update, const std::string& etc,
                                   std::string_view instance = {});

}  // namespace rota::provision
