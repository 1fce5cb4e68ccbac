// The lines of passwd, group, shadow and gshadow, cut at their colons.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/result.h"

namespace rota::provision {

using AccountRow = std::vector<std::string>;  // Never empty. The name is first.
using AccountTable = std::vector<AccountRow>;

inline constexpr std::size_t kIdField = 2;       // Of passwd and group.
inline constexpr std::size_t kMembersField = 3;  // Of group and gshadow.
inline constexpr std::size_t kExpiryField = 7;   // Of shadow.

// Comments and damaged lines are rows too, so that the two functions undo each other.
AccountTable parse_account_table(std::string_view text);
std::string format_account_table(const AccountTable& table);
// Empty if the row is too short.
std::string field_of(const AccountRow& row, std::size_t field);

// Empty if there is no such file.
Result<std::string> read_if_present(const std::string& path);

}  // namespace rota::provision
