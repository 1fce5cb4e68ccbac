// The files that every host has alike: names, users and groups. These functions only turn text
// into text, so they serve a running host and an image that is being rendered.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/machine.h"
#include "model/result.h"

namespace rota::provision {

struct HostName {
  std::string address;
  std::string name;
  bool operator==(const HostName&) const = default;
};

// Of the machines that have an address.
std::vector<HostName> machine_names(const std::vector<Machine>& machines);
// Lines for /etc/hosts, in natural order.
std::string hosts_lines(std::vector<HostName> names);

// `file` with `lines` between Rota's two marks, in place of what was there, or else at its end.
// With no lines the marks go too. The rest of the file is left as it is. Each of a host's clusters
// has marks of its own; `instance` is empty for the first, and otherwise the cluster's name.
std::string with_block(std::string_view file, std::string_view lines,
                       std::string_view instance = {});
// The lines between the marks.
std::string block_of(std::string_view file, std::string_view instance = {});

// The head's ordinary users and groups, which have the ids that its /etc/login.defs gives to
// people. Passwords are never among them.
struct Accounts {
  std::string passwd;
  std::string group;
  std::string shadow;  // Holds only when each account expires.
  bool operator==(const Accounts&) const = default;
  ROTA_FIELDS(passwd, group, shadow)
};

Result<Accounts> read_ordinary_accounts(const std::string& etc = "/etc");

inline constexpr const char* kLedgerName = "rota-accounts";  // In /etc, beside the others.

// A host's or an image's files. One that it lacks is empty, and an empty `gshadow` stays so.
struct AccountFiles {
  std::string passwd;
  std::string group;
  std::string shadow;
  std::string gshadow;
  std::string ledger;  // Which entries came from the head, and so go when they go there.
  bool operator==(const AccountFiles&) const = default;
};

struct MergedAccounts {
  AccountFiles files;
  // An entry of the head's is left out if the host has given its name or its id to another.
  std::vector<std::string> clashes;
};

// The host's own accounts, and the passwords that it has, are kept.
MergedAccounts merge_accounts(const AccountFiles& host, const Accounts& head);

}  // namespace rota::provision
