// The values of the keys that concern hosts. What they name lies on other hosts, so only their form
// is checked here. Only this folder's sources include this header.
#pragma once

#include "config/values.h"

namespace rota::config {

// A user, or a group as @NAME.
Result<std::string> parse_account(std::string_view text);
// Absolute. An empty text is none.
Result<std::string> read_path(const Value& value);
// A program and its arguments: a list, or a text that is split at spaces and has no shell syntax.
// The program is an absolute path, or a bare name for the nodes to find on PATH.
Result<std::vector<std::string>> read_command(const Value& value);
Result<std::string> read_description(const Value& value);
// 10.1.0.0/16 or fd00:1::/64.
Result<std::string> read_subnet(const Value& value);
// What may follow a node's name in a host name.
Result<std::string> read_suffix(const Value& value);
// { "/tmp" = "1G" }.
Result<std::vector<DiskFloor>> read_disk_floors(const Value& value);

// These take a list of texts, or a single one.
Result<std::vector<std::string>> read_paths(const Value& value);
Result<std::vector<BindMount>> read_binds(const Value& value);
// Users, and groups as @NAME.
Result<std::vector<std::string>> read_accounts(const Value& value);
// None can be taken for an option, a file or a pipe by a mail program.
Result<std::vector<std::string>> read_mail_addresses(const Value& value);

}  // namespace rota::config
